import { afterEach, beforeEach, describe, expect, test } from "vitest";
import type { Fact } from "../../../../src/domain/model/fact.js";
import { PayloadParseError, type ProviderApi, ProviderApiError } from "../../../../src/providers/provider.js";
import { createHttpClient } from "../../../../src/util/http-client.js";
import { createSkippingClock } from "../../../support/providers/adapter.js";
import { createStripeAdapter, DAY, NOW } from "../../../support/providers/stripe/adapter.js";
import {
  createErrorReply,
  type StripeMock,
  startStripeMock,
  THROTTLED,
} from "../../../support/providers/stripe/mock.js";
import {
  createBilling,
  createCheckout,
  createDispute,
  createRefund,
} from "../../../support/providers/stripe/objects.js";

const { signal } = new AbortController();
const http = createHttpClient();
const at = NOW - 60_000;
let mock: StripeMock;
let clock: ReturnType<typeof createSkippingClock>;

beforeEach(async () => {
  clock = createSkippingClock(NOW);
  mock = await startStripeMock(clock.now);
});
afterEach(async () => {
  await http.close();
  await mock.close();
});

const createApi = (source = {}) =>
  createStripeAdapter({ api: mock.api, ...source }, { http, clock }).api as Required<ProviderApi>;
const fetchById = (id: string, source = {}) => createApi(source).byId(id, {}, signal);
const fetchInvoice = (id: string) => createApi().fetch({ kind: "invoices", id }, signal);

async function listFacts(from = NOW - DAY, source = {}): Promise<Fact[]> {
  const facts: Fact[] = [];
  for await (const page of createApi(source).list({ from, to: NOW }, signal)) facts.push(...page);
  return facts;
}
const getPaidIds = (facts: Fact[]) =>
  [...new Set(facts.filter(({ status }) => status === "succeeded").map(({ id }) => id))].sort();

describe("byId", () => {
  test.each(["cs_1", "pi_1", "ch_1"])("%s gives the whole one-off purchase", async (id) => {
    mock.add(createCheckout({ at, reference: "ord-1", link: "plink_1", amount: 1600, subtotal: 2000 }));
    expect(await fetchById(id)).toMatchObject([
      {
        id: "pi_1",
        aliases: ["ch_1", "cs_1"],
        status: "succeeded",
        amount: "16",
        subtotal: "20",
        reference: "ord-1",
        providerKeys: ["plink_1", "price_pro"],
        paidAt: at,
        mode: "live",
        account: null,
      },
    ]);
  });

  test.each(["cs_1", "pi_1", "ch_1", "in_1"])("%s gives the whole first payment of a subscription", async (id) => {
    mock.add(createBilling({ at, reference: "ord-1" }));
    const facts = await fetchById(id);
    expect(facts).toMatchObject([
      {
        id: "pi_1",
        status: "succeeded",
        amount: "20",
        reference: "ord-1",
        providerKeys: ["price_pro"],
        subscription: "sub_1",
      },
    ]);
    expect(facts[0]?.aliases?.toSorted()).toEqual(["ch_1", "cs_1", "in_1", "sub_1"]);
    expect(facts[0]?.renewal).toBeUndefined();
  });

  test("a renewal takes the session's reference, and neither its ids nor its link", async () => {
    mock.add(createBilling({ at: at - 30 * DAY, reference: "ord-1", link: "plink_1" }));
    mock.add(createBilling({ at, n: "2", reason: "subscription_cycle" }));
    expect(await fetchById("pi_2")).toMatchObject([
      { id: "pi_2", aliases: ["ch_2", "in_2"], reference: "ord-1", renewal: true, providerKeys: ["price_pro"] },
    ]);
  });

  test("refunds and disputes come in the same fact as the success", async () => {
    const { charge, objects } = createCheckout({ at });
    mock.add({
      objects: [...objects, { ...charge, amount_refunded: 500, disputed: true }, createDispute(charge, "lost")],
    });
    expect(await fetchById("cs_1")).toMatchObject([
      {
        reversals: [
          { kind: "refund", amount: "5" },
          { kind: "dispute", amount: "20", state: "taken" },
        ],
      },
    ]);
  });

  test("a session captured in part gives what was captured, and no subtotal", async () => {
    const { intent, objects } = createCheckout({ at });
    mock.add({ objects: [...objects, { ...intent, amount_received: 1200 }] });
    expect(await fetchById("cs_1")).toMatchObject([{ amount: "12", subtotal: undefined }]);
  });

  test("an open session is no payment", async () => {
    const { session } = createCheckout({ at });
    mock.add({ objects: [{ ...session, status: "open", payment_status: "unpaid", payment_intent: null }] });
    expect(await fetchById("cs_1")).toEqual([]);
  });

  test("an id that cannot be Stripe's is not sent", async () => {
    for (const id of [
      "",
      "cs_",
      "cs_1/../../customers",
      "cs_1?expand[]=customer",
      "cus_1",
      "constructor_1",
      `pi_${"a".repeat(300)}`,
    ])
      expect(await fetchById(id)).toEqual([]);
    expect(mock.calls).toEqual([]);
    expect(await fetchById("pi_unknown")).toEqual([]);
  });

  test("an ignored filter attaches no unrelated session or payment", async () => {
    mock.ignoreFilters = true;
    mock.add(createBilling({ at, n: "2", reference: "stranger" }));
    const { intent, charge } = createCheckout({ at });
    mock.add({ objects: [intent, charge] });
    expect(await fetchById("pi_1")).toMatchObject([{ id: "pi_1", aliases: ["ch_1"], reference: undefined }]);
  });
});

describe("fetching an invoice", () => {
  test("each of several payments keeps its own amount, and none has the price", async () => {
    const purchase = createBilling({ at, reason: "subscription_cycle", amount: 1200, subtotal: 2000 });
    const part = createBilling({ at, n: "2", amount: 800 });
    const attached = { ...part.invoicePayment, invoice: "in_1", is_default: false };
    mock.add({
      objects: [
        ...purchase.objects,
        { ...purchase.invoice, amount_due: 2000, amount_paid: 2000 },
        part.intent,
        part.charge,
        attached,
      ],
    });
    const facts = await fetchInvoice("in_1");
    expect(
      facts?.map(({ id, amount, aliases, renewal, subtotal, providerKeys }) => [
        id,
        amount,
        aliases,
        renewal,
        subtotal ?? providerKeys,
      ]),
    ).toEqual([
      ["pi_1", "12", ["ch_1", "in_1"], true, undefined],
      ["pi_2", "8", ["ch_2"], true, undefined],
    ]);
  });

  test("a paid invoice with no payment was paid outside Stripe", async () => {
    mock.add({ objects: [createBilling({ at }).invoice] });
    expect(await fetchInvoice("in_1")).toMatchObject([{ id: "in_1", status: "unclear", amount: "20" }]);
  });

  test("a new subscription with no reference waits half a minute for its session", async () => {
    mock.add(createBilling({ at: NOW - 1000, viaCheckout: false }));
    await expect(fetchInvoice("in_1")).rejects.toThrow(ProviderApiError);
    expect(await fetchById("in_1")).toMatchObject([{ status: "succeeded", providerKeys: undefined }]);
    clock.after(30_000, () => {});
    expect(await fetchInvoice("in_1")).toMatchObject([{ status: "succeeded", providerKeys: ["price_pro"] }]);
  });

  test("one that Stripe does not know is null", async () => {
    expect(await fetchInvoice("in_1")).toBeNull();
  });
});

describe("a sweep", () => {
  test("reads every page, also when all events share the window's first second", async () => {
    mock.pageSize = 4;
    for (const n of "12345") mock.add(createCheckout({ at, n }));
    mock.add(createCheckout({ at: at - 1000, n: "6" }));
    expect(getPaidIds(await listFacts(at + 500))).toEqual(["pi_1", "pi_2", "pi_3", "pi_4", "pi_5"]);
    expect(mock.calls.filter(({ url }) => url.searchParams.has("delivery_success"))).toEqual([]);
  });

  test("follows invoices to their intents", async () => {
    mock.add(createBilling({ at, reference: "ord-1" }));
    const facts = await listFacts();
    expect(getPaidIds(facts)).toEqual(["pi_1"]);
    expect(facts[0]).toMatchObject({ id: "pi_1", reference: "ord-1", providerKeys: ["price_pro"] });
  });

  test("lists objects past 30 days, with those made before the window and paid in it", async () => {
    const old = createCheckout({ at: NOW - 40 * DAY, n: "1", reference: "ord-1" });
    const bare = createCheckout({ at: NOW - 41 * DAY, n: "3" });
    mock.add({
      ...old,
      objects: [...old.objects, createRefund(old.charge, "re_1", 500), createDispute(old.charge, "won")],
    });
    mock.add(createBilling({ at: NOW - 45 * DAY, n: "2", reason: "subscription_cycle" }));
    mock.add({ objects: [{ ...bare.intent, created: (NOW - 60 * DAY) / 1000 }, bare.charge] });
    mock.add(createCheckout({ at, n: "4" }));
    mock.add(createCheckout({ at: NOW - 200 * DAY, n: "5" }));
    const facts = await listFacts(NOW - 50 * DAY);
    expect(getPaidIds(facts)).toEqual(["pi_1", "pi_2", "pi_3", "pi_4"]);
    expect(facts.find(({ id, status }) => id === "pi_1" && status)).toMatchObject({
      reference: "ord-1",
      providerKeys: ["price_pro"],
      paidAt: NOW - 40 * DAY,
    });
    expect(facts.find(({ id }) => id === "pi_2")).toMatchObject({ renewal: true });
    expect(facts.flatMap(({ reversals = [] }) => reversals).map(({ id }) => id)).toEqual(["re_1", "du_ch_1"]);
  });

  test("asks for a connected account, and takes the account from the request", async () => {
    mock.add(createCheckout({ at, n: "1" }));
    mock.add(createCheckout({ at, n: "2", account: "acct_2" }), "acct_2");
    const facts = await listFacts(NOW - DAY, { account: "acct_2" });
    expect(new Set(facts.map(({ id, account }) => `${id} ${account}`))).toEqual(new Set(["pi_2 acct_2"]));
  });

  test("backs off on 429, 5xx, a 400 that is a rate limit, and Stripe's own hint", async () => {
    mock.add(createCheckout({ at }));
    mock.queuedResponses.push(
      THROTTLED,
      createErrorReply(503),
      createErrorReply(400, "rate_limit"),
      createErrorReply(409, undefined, { "stripe-should-retry": "true" }),
    );
    expect(getPaidIds(await listFacts())).toEqual(["pi_1"]);
    expect(clock.waits).toEqual([500, 1000, 2000, 4000]);
  });

  test.each([
    ["a wrong key", createErrorReply(401), ProviderApiError],
    ["a 500 not to be retried", createErrorReply(500, undefined, { "stripe-should-retry": "false" }), ProviderApiError],
    ["a 404", createErrorReply(404), ProviderApiError],
    ["a reply of another shape", { status: 200, body: { events: [] } }, PayloadParseError],
    ["an empty page that has more", { status: 200, body: { has_more: true, data: [] } }, PayloadParseError],
  ])("%s on a later page is a failure, not the end of the list", async (_, reply, error) => {
    mock.pageSize = 2;
    mock.add(createCheckout({ at }));
    mock.intercept = ({ url }) => (url.searchParams.has("starting_after") ? reply : undefined);
    await expect(listFacts()).rejects.toThrow(error);
  });

  test("a list that ignores its cursor fails", async () => {
    const body = { has_more: true, data: createCheckout({ at }).events.slice(0, 1) };
    mock.intercept = () => ({ status: 200, body });
    await expect(listFacts()).rejects.toThrow(/leads back/);
  });

  test("the schedule fits the read quota of an account with no sales", async () => {
    const { charge, intent } = createCheckout({ at });
    mock.add({
      objects: [
        { ...intent, status: "processing" },
        { ...charge, status: "pending" },
      ],
    });
    await listFacts();
    const perSweep = mock.calls.splice(0).length;
    await fetchById("ch_1");
    const { everyMs, questionsPerHour } = createApi().schedule;
    expect(((30 * DAY) / everyMs) * perSweep + 30 * 24 * questionsPerHour * mock.calls.length).toBeLessThan(10_000);
  });
});
