import { describe, expect, it, onTestFinished } from "vitest";
import type { Amount } from "../../src/domain/money/amount.js";
import { type Sample, UnsupportedSampleError } from "../../src/providers/provider.js";
import { PROVIDERS } from "../../src/providers/registry.js";
import { DAY_MS, START_TIME } from "../support/clock.js";
import type { ProviderFixture } from "../support/providers/provider-fixture.js";
import { describeEachStore } from "../support/test-app.js";

const modules = import.meta.glob<{ providerFixtures: ProviderFixture[] }>("../support/providers/*/fixture.ts", {
  eager: true,
});

it("every provider has a fixture for the contract suite", () => {
  expect(Object.keys(modules).sort()).toEqual(
    PROVIDERS.map(({ name }) => `../support/providers/${name}/fixture.ts`).sort(),
  );
});

describe.each(Object.values(modules).flatMap(({ providerFixtures }) => providerFixtures))("$name", (provider) => {
  describeEachStore("provider contract", (open) => {
    async function openFixture() {
      const fixture = await provider.open();
      onTestFinished(() => fixture.close?.());
      const [old, current] = fixture.secrets;
      const app = await open({ sources: { shop: fixture.createSource([old, current]) as never } });
      const base = {
        status: "succeeded",
        amount: "19.9" as Amount,
        currency: "EUR",
        paidAt: START_TIME,
        ...fixture.sample,
      };

      /** Registers an order, and gives a function that signs events about its payment. */
      async function registerPurchase(id: string) {
        const reference = `ord-${id}`;
        await app.paidonce.orders.put(reference, {
          amount: base.amount,
          currency: base.currency,
          network: base.network,
        });
        return (changes: Partial<Sample> = {}, secret = current) =>
          fixture.sign({ ...base, id, reference, ...changes } as Sample, secret, app.clock.now());
      }
      async function postWebhook(request) {
        const { status } = await app.postWebhook(request);
        await app.waitUntilIdle();
        return status;
      }
      return {
        fixture,
        app,
        registerPurchase,
        postWebhook,
        getDeliveries: () => app.delivered.map(({ order }) => order.reference),
      };
    }

    it("refuses tampering, malformed signatures and an unknown secret, and stores nothing", async () => {
      const { fixture, app, registerPurchase, postWebhook } = await openFixture();
      const signEvent = await registerPurchase("1001");
      const malformed = fixture.createMalformedRequests(signEvent());
      expect(malformed.length).toBeGreaterThanOrEqual(4);
      for (const request of [fixture.tamper(signEvent()), ...malformed, signEvent({}, fixture.secrets[2])]) {
        expect(await postWebhook(request)).toBe(401);
      }
      expect(await app.countRows()).toMatchObject({ events: 0, payments: 0, tasks: 0 });
    });

    it("accepts either secret while rotating, and delivers once however often a payment is repeated", async () => {
      const { fixture, app, registerPurchase, postWebhook, getDeliveries } = await openFixture();
      const [first, second] = [await registerPurchase("1001"), await registerPurchase("1002")];
      const request = first({}, fixture.secrets[0]);
      expect(await Promise.all([request, request, request].map(postWebhook))).toEqual([200, 200, 200]);
      await app.advanceClock(DAY_MS);
      expect([await postWebhook(first()), await postWebhook(second())]).toEqual([200, 200]);
      expect(getDeliveries()).toEqual(["ord-1001", "ord-1002"]);
      expect(await app.countRows()).toMatchObject({ payments: 2, tasks: 2 });
      expect(await app.paidonce.payments.get("shop", request.paymentId)).toMatchObject({ order: "ord-1001" });
      expect(await app.getReviewReasons()).toEqual([]);
    });

    it("delivers at the success and only then, in any order of arrival", async () => {
      const { app, registerPurchase, postWebhook, getDeliveries } = await openFixture();
      const arrivals = [
        ["pending", "succeeded", "pending"],
        ["failed", "succeeded"],
        ["succeeded", "failed", "pending"],
      ] as const;
      for (const [index, statuses] of arrivals.entries()) {
        const signEvent = await registerPurchase(`200${index}`);
        let paid = false;
        for (const status of statuses) {
          try {
            expect(await postWebhook(signEvent({ status }))).toBe(200);
          } catch (error) {
            if (!(error instanceof UnsupportedSampleError) || status === "succeeded") throw error;
          }
          paid ||= status === "succeeded";
          expect(getDeliveries()).toHaveLength(index + Number(paid));
        }
      }
      expect(await app.countRows()).toMatchObject({ payments: 3, tasks: 3 });
      expect(await app.getReviewReasons()).toEqual([]);
    });

    it("stores and acknowledges an event of an unknown type, and delivers nothing", async () => {
      const { fixture, app, postWebhook } = await openFixture();
      expect(await postWebhook(fixture.createUnknownEvent(fixture.secrets[1], app.clock.now()))).toBe(200);
      expect(await app.countRows()).toMatchObject({ events: 1, tasks: 0, entries: 0 });
      expect((await app.paidonce.payments.list({ status: "succeeded" })).data).toEqual([]);
    });
  });
});
