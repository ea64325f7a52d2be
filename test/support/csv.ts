import type { Fact } from "../../src/domain/model/fact.js";
import { recordFacts } from "../../src/domain/payments/record.js";
import type { TestApp } from "./test-app.js";

export const toCsv = (...lines: string[]) => `${lines.join("\n")}\n`;

/** Records a webhook's fact. By default it is a successful payment of 19.90 EUR at the current time. */
export async function recordPayment(app: TestApp, fact: Partial<Record<keyof Fact, unknown>>, source = "shop") {
  const paid = { status: "succeeded", amount: "19.9", currency: "EUR", paidAt: app.clock.now(), ...fact } as Fact;
  await (await app.getContext()).execute(recordFacts(source, [paid], "webhook"));
  await app.waitUntilIdle();
}

export const getRejection = (promise: Promise<unknown>) =>
  promise.then(
    () => Promise.reject(new Error("Expected the promise to reject.")),
    (error) => error,
  );
