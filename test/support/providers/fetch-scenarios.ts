import { expect, onTestFinished, test } from "vitest";
import type { SignedRequest } from "../../../src/providers/provider.js";
import { DAY_MS, MINUTE_MS, TestClock } from "../clock.js";
import { createJsonResponse, type MockApi } from "../mock-server.js";
import { describeEachStore, type TestApp } from "../test-app.js";
import { NOW } from "./adapter.js";

/** One payment of 50.00 EUR for `ord-1` at a mock provider. Each step changes it there, and gives the webhook to post. */
export interface PaymentScenario {
  mock: MockApi;
  source: Record<string, unknown>;
  paymentId: string;
  pending(): SignedRequest;
  paid(payee?: string | null): SignedRequest;
  refunded(id: string, amount: string): SignedRequest;
  disputed(): SignedRequest;
  won(): SignedRequest;
  /** A genuine webhook for an id that the API does not know. */
  unknown(): SignedRequest;
}

type OpenScenario<S> = S & { app: TestApp; send(request: SignedRequest): Promise<void>; credits(): Promise<string> };

/** Defines the webhook-to-delivery tests for a provider whose webhooks are only pointers. */
export function describeFetchScenarios<S extends PaymentScenario>(
  title: string,
  createScenario: () => Promise<S>,
  defineExtraTests: (openScenario: () => Promise<OpenScenario<S>>) => void,
) {
  describeEachStore(title, (open) => {
    async function openScenario(): Promise<OpenScenario<S>> {
      const scenario = await createScenario();
      onTestFinished(scenario.mock.close);
      const app = await open({ sources: { shop: scenario.source as never }, clock: new TestClock(NOW) });
      const credit = { wallet: "buyer", amount: "500", unit: "credits" };
      await app.paidonce.orders.put("ord-1", { amount: "50.00", currency: "EUR", credit, destinations: ["default"] });
      await app.waitUntilIdle();
      return {
        ...scenario,
        app,
        async send(request) {
          expect((await app.postWebhook(request)).status).toBe(200);
          await app.waitUntilIdle();
        },
        credits: async () => (await app.callApi("GET", "/v1/wallets/buyer")).body.balances.credits ?? "0",
      };
    }

    test("pending, then paid, each repeated: one delivery", async () => {
      const { app, send, credits, pending, paid } = await openScenario();
      const first = pending();
      await send(first);
      expect(app.delivered).toEqual([]);
      await Promise.all([paid(), paid(), first].map(send));
      expect(app.delivered).toHaveLength(1);
      expect([await credits(), await app.getReviewReasons()]).toEqual(["500", []]);
    });

    test("an identical webhook triggers a new fetch", async () => {
      const { app, send, pending, paid } = await openScenario();
      const request = pending();
      await send(request);
      paid();
      await send(request);
      expect(app.delivered).toHaveLength(1);
      expect(await app.countRows()).toMatchObject({ events: 1, payments: 1 });
    });

    test("partial refunds, repeated and reordered, count once", async () => {
      const { send, credits, paid, refunded } = await openScenario();
      await send(paid());
      const [first, second] = [refunded("1", "10.00"), refunded("2", "15.00")];
      for (const request of [second, first, second]) await send(request);
      expect(await credits()).toBe("250");
    });

    test("a payment refunded before we fetch it delivers nothing", async () => {
      const { app, send, paid, refunded, paymentId } = await openScenario();
      const request = paid();
      refunded("1", "50.00");
      await send(request);
      expect(app.delivered).toEqual([]);
      expect((await app.callApi("GET", `/v1/payments/shop/${paymentId}`)).body).toMatchObject({ refunded: "50.00" });
    });

    test("a dispute reverses the credit, and accepting the review restores it after a win", async () => {
      const { app, send, credits, paid, disputed, won } = await openScenario();
      await send(paid());
      await send(disputed());
      expect(await credits()).toBe("0");
      const wonRequest = won();
      await send(wonRequest);
      expect(await credits()).toBe("0");
      const review = (await app.listOpenReviews()).find(({ reason }) => reason === "reversal_undone");
      await app.callApi("POST", `/v1/reviews/${review?.id}/resolve`, { action: "accept", note: "We won." });
      await send(wonRequest);
      expect([await credits(), app.delivered.length]).toEqual(["500", 1]);
      expect(await app.getReviewReasons()).not.toContain("reversal_undone");
    });

    test("a payment to another payee pays nothing", async () => {
      const { app, send, paid } = await openScenario();
      await send(paid("99999"));
      expect(await app.countRows()).toMatchObject({ events: 1, payments: 0, tasks: 0 });
    });

    test("a payment that names no payee is held, if the source's account must be checked", async () => {
      const { app, send, paid, source } = await openScenario();
      await send(paid(null));
      const outcome = source.provider === "mollie" ? [[], 1] : [["unverified_payment"], 0];
      expect([await app.getReviewReasons(), app.delivered.length]).toEqual(outcome);
    });

    test("a webhook is acknowledged while the API is down, and delivered once it is up", async () => {
      const { app, mock, send, paid } = await openScenario();
      mock.intercept = ({ url }) => (url.pathname.includes("/certs/") ? undefined : createJsonResponse(503, {}));
      await send(paid());
      expect(app.delivered).toEqual([]);
      mock.intercept = undefined;
      await app.advanceClock(MINUTE_MS);
      expect(app.delivered).toMatchObject([{ order: { reference: "ord-1" } }]);
      expect((await app.callApi("GET", "/v1/events")).body.data).toMatchObject([{ status: "completed" }]);
    });

    test("recovery finds a payment whose webhook is late, and the success page adds nothing", async () => {
      const { app, send, paid, paymentId } = await openScenario();
      const late = paid();
      app.clock.advanceBy(1000);
      expect((await app.callApi("POST", "/v1/sources/shop/recover")).status).toBe(200);
      await app.waitUntilIdle();
      expect(app.delivered).toHaveLength(1);
      expect((await app.callApi("POST", `/v1/payments/shop/${paymentId}/sync`)).status).toBe(200);
      await send(late);
      expect(app.delivered).toHaveLength(1);
    });

    test("an id that the API never knows ends in review if it was signed, and is dropped if not", async () => {
      const { app, send, unknown, source } = await openScenario();
      await send(unknown());
      await app.advanceClock(3 * DAY_MS);
      expect(await app.getReviewReasons()).toEqual(source.secrets ? ["lookup_failed"] : []);
      expect(await app.countRows()).toMatchObject({ events: source.secrets ? 1 : 0, payments: 0 });
    });

    defineExtraTests(openScenario);
  });
}
