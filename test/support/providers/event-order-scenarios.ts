import { expect, test } from "vitest";
import type { WebhookRequest } from "../../../src/providers/provider.js";
import { getPermutations } from "../permutations.js";
import { describeEachStore } from "../test-app.js";

type RequestFactory = (purchase: { reference: string; now: number }) => WebhookRequest;

/** The webhooks of one purchase that credits a wallet, and how it must end in whatever order they arrive. */
interface Scenario {
  name: string;
  events: RequestFactory[];
  terms?: object;
  /** Also registers an offer, with the key `pri_{reference}`, that credits the same wallet. */
  offer?: boolean;
  /** `unpaid` is `refunded`, or still `open` if the reversal came first. */
  order?: "fulfilled" | "open" | "unpaid";
  credit?: string;
  reviews?: string[];
  /** The credit once the review is accepted. */
  accepted?: string;
  /** Arrives after the review is accepted, and must change nothing. */
  afterwards?: RequestFactory;
}

export function describeEventOrders(title: string, source: object, defaultTerms: object, scenarios: Scenario[]) {
  describeEachStore(title, (open) => {
    test.each(scenarios)("$name, in every order", { timeout: 30_000 }, async (scenario) => {
      const app = await open({ sources: { shop: source } });
      const { orders, offers, wallets, reviews } = app.paidonce;
      const earlierReviewIds = new Set<string>();

      for (const [n, events] of getPermutations(scenario.events).entries()) {
        const reference = String(1000 + n);
        const postWebhook = async (createRequest: RequestFactory) => {
          expect((await app.postWebhook(createRequest({ reference, now: app.clock.now() }))).status).toBe(200);
          await app.waitUntilIdle();
        };
        const getCredit = async () => (await wallets.get(reference)).balances.EUR ?? "0.00";
        const getNewReviews = async () => (await app.listOpenReviews()).filter(({ id }) => !earlierReviewIds.has(id));

        const terms = { currency: "EUR", credit: { wallet: reference }, ...(scenario.terms ?? defaultTerms) };
        await orders.put(reference, terms);
        if (scenario.offer) await offers.put(reference, { ...terms, source: "shop", providerKey: `pri_${reference}` });
        for (const createRequest of [...events, ...events]) await postWebhook(createRequest);

        const { status } = await orders.get(reference);
        expect(status).toMatch(scenario.order === "unpaid" ? /^(open|refunded)$/ : (scenario.order ?? "fulfilled"));
        expect(await getCredit()).toBe(scenario.credit ?? "0.00");
        const opened = await getNewReviews();
        expect(opened.map(({ reason }) => reason)).toEqual(scenario.reviews ?? []);

        if (scenario.accepted) {
          await reviews.resolve(opened[0].id, { action: "accept", note: "The money is back." });
          if (scenario.afterwards) await postWebhook(scenario.afterwards);
          expect(await getCredit()).toBe(scenario.accepted);
          expect((await orders.get(reference)).status).toBe("fulfilled");
          expect(await getNewReviews()).toEqual([]);
        }
        for (const { id } of opened) earlierReviewIds.add(id);
      }
    });
  });
}
