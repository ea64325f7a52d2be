import type { Fact } from "../../src/domain/model/fact.js";
import { recordFacts } from "../../src/domain/payments/record.js";
import type { TestApp } from "./test-app.js";

/** Records `fact` for the source `shop`, with the payment id `p1` by default, and waits until the app is idle. */
export async function recordPaymentFact(app: TestApp, fact: Partial<Record<keyof Fact, unknown>>) {
  await (await app.getContext()).execute(recordFacts("shop", [{ id: "p1", ...fact } as Fact], "webhook"));
  await app.waitUntilIdle();
}

export const getWalletBalances = async (app: TestApp, wallet = "u7") =>
  (await app.paidonce.wallets.get(wallet)).balances;
