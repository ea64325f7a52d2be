import * as fc from "fast-check";
import { SignatureValidator } from "mollie-api-typescript";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import type { Amount } from "../../../../src/domain/money/amount.js";
import { mollie } from "../../../../src/providers/mollie/index.js";
import { PayloadParseError, ProviderApiError } from "../../../../src/providers/provider.js";
import { DAY_MS } from "../../../support/clock.js";
import { createJsonResponse } from "../../../support/mock-server.js";
import { createAdapter, fetchPointer, listAll, NOW, signal, toIsoTime } from "../../../support/providers/adapter.js";
import { createClassicRequest, signMollieEvent } from "../../../support/providers/mollie/fixture.js";
import {
  createChargeback,
  createPayment,
  createRefund,
  KEY,
  PROFILE,
  startMollieMock,
  toEuros,
} from "../../../support/providers/mollie/mock.js";

let mock: Awaited<ReturnType<typeof startMollieMock>>;
beforeEach(async () => {
  mock = await startMollieMock();
});
afterEach(() => mock.close());

const createApiAdapter = (source = {}) => createAdapter(mollie, { api: { key: KEY, url: mock.url }, ...source });
const createOfflineAdapter = (source = {}) => createAdapter(mollie, { secrets: ["demo-secret"], ...source });
const createRequest = (body: string, signature?: string) => ({
  headers: { "x-mollie-signature": signature },
  query: "",
  body: Buffer.from(body),
});
const createEvent = (type: string, entity: { id: string }) =>
  signMollieEvent({ id: "event_1", type, entityId: entity.id, _embedded: { entity } }, "demo-secret");
const readPayment = (fields: object, source = {}) =>
  createOfflineAdapter(source).read(createEvent("payment.paid", createPayment("tr_1", fields))).facts[0];

describe("signed webhooks", () => {
  test("accepts what Mollie's SDK signs, with or without the prefix, and no other body", async () => {
    const text = fc.string({ unit: "grapheme", minLength: 1 });
    const property = fc.asyncProperty(text, text, async (body, secret) => {
      const hex = await SignatureValidator.createSignature(body, secret);
      const { verify } = createOfflineAdapter({ secrets: [`${secret}-old`, secret] });
      expect(verify(createRequest(body, `sha256=${hex}`), NOW)).toEqual({ ok: true, secret: 1 });
      expect(verify(createRequest(body, hex), NOW)).toEqual({ ok: true, secret: 1 });
      expect(verify(createRequest(`${body} `, hex), NOW)).toEqual({ ok: false, reason: "signature_wrong" });
    });
    await fc.assert(property, { seed: 8, numRuns: 50 });
  });

  test("Mollie's SDK accepts what we sign, and we read it back", async () => {
    const adapter = createOfflineAdapter({ reference: "metadata.orderId" });
    const sample = { id: "7", amount: "500" as Amount, currency: "JPY", paidAt: NOW, reference: "ord-7" };
    const signedRequest = adapter.sign({ ...sample, status: "succeeded" }, NOW);
    const header = signedRequest.headers["x-mollie-signature"] as string;
    expect(await SignatureValidator.validate(signedRequest.body.toString(), "demo-secret", header)).toBe(true);
    expect(adapter.read(signedRequest).facts).toMatchObject([{ ...sample, id: "tr_7", status: "succeeded" }]);
  });

  test("accepts either of the two headers sent during a rotation", () => {
    const good = "sha256=af75e90d3b7fb41b58f5a6472ac8b198b5d639af4d14bc73dcd2816151773c6d";
    const other = `sha256=${"0".repeat(64)}`;
    for (const header of [`${good}, ${other}`, `${other}, ${good}`])
      expect(createOfflineAdapter().verify(createRequest('{"id":"event_demo1"}', header), NOW)).toEqual({
        ok: true,
        secret: 0,
      });
  });

  test("an unsigned event is refused by both kinds of source", () => {
    const unsigned = { ...createEvent("payment.paid", createPayment("tr_1")), headers: {} };
    expect(createApiAdapter({ secrets: ["demo-secret"] }).verify(unsigned, NOW)).toMatchObject({
      reason: "signature_missing",
    });
    expect(createApiAdapter().verify(unsigned, NOW)).toMatchObject({ ok: false });
  });

  test.each([
    ["paid", "succeeded"],
    ["open", "pending"],
    ["pending", "pending"],
    ["authorized", "pending"],
    ["failed", "failed"],
    ["canceled", "failed"],
    ["expired", "failed"],
    ["constructor", "unclear"],
  ])("%s is %s", (status, expected) => {
    expect(readPayment({ status })).toMatchObject({ status: expected, mode: "live", account: PROFILE });
  });

  test("a payment captured in part counts for what was captured", () => {
    expect(readPayment({ amountCaptured: toEuros("10.00") })?.amount).toBe("10");
  });

  test("metadata may be any JSON value", () => {
    for (const metadata of [null, "ord-1", 5, ["ord-1"], {}, { reference: {} }, { reference: "" }])
      expect(readPayment({ metadata })).toMatchObject({ status: "succeeded", reference: undefined });
    expect(readPayment({ metadata: { reference: 1042 } })?.reference).toBe("1042");
    expect(readPayment({ metadata: "ord-1" }, { reference: "metadata" })?.reference).toBe("ord-1");
  });

  test("a subscription's payment is a renewal, found by the subscription's id", () => {
    expect(readPayment({ subscriptionId: "sub_1" })).toMatchObject({ renewal: true, providerKeys: ["sub_1"] });
  });

  test("a paid payment shows its reversals only as totals, which may exceed its amount", () => {
    expect(readPayment({ amountRefunded: toEuros("0.00") })?.reversals).toEqual([]);
    expect(readPayment({ amountRefunded: toEuros("30.00"), amountChargedBack: toEuros("5.00") })).toMatchObject({
      status: "succeeded",
      reversals: [
        { kind: "refund", amount: "30", state: "taken", at: NOW },
        { kind: "dispute", amount: "5", state: "taken", at: NOW },
      ],
    });
  });

  test.each([
    ["refund.queued", createRefund("re_1", "tr_1", "5.00", { status: "queued" }), "refund", "taken"],
    ["refund.refunded", createRefund("re_1", "tr_1", "5.00"), "refund", "taken"],
    ["refund.failed", createRefund("re_1", "tr_1", "5.00", { status: "failed" }), "refund", "undone"],
    ["refund.canceled", createRefund("re_1", "tr_1", "5.00", { status: "canceled" }), "refund", "undone"],
    ["chargeback.received", createChargeback("chb_1", "tr_1", "5.00"), "dispute", "taken"],
    [
      "chargeback.reversed",
      createChargeback("chb_1", "tr_1", "5.00", { reversedAt: toIsoTime(NOW) }),
      "dispute",
      "undone",
    ],
  ])("%s is about its payment", (type, entity, kind, state) => {
    const reversals = [{ kind, id: entity.id, amount: "5", state }];
    expect(createOfflineAdapter().read(createEvent(type, entity)).facts).toMatchObject([{ id: "tr_1", reversals }]);
  });

  test("a payment link's own event is not a second payment, since a sweep finds the first", () => {
    const parsedEvent = createApiAdapter({ secrets: ["demo-secret"] }).read(
      createEvent("payment-link.paid", { id: "pl_1" }),
    );
    expect(parsedEvent).toEqual({ key: "event_1", type: "payment-link.paid", facts: [] });
  });

  test("an event without its entity is followed through the API, or is unreadable without one", async () => {
    mock.put(createPayment("tr_1"), createRefund("re_1", "tr_1", "5.00"), createChargeback("chb_1", "tr_1", "6.00"));
    const adapter = createApiAdapter({ secrets: ["demo-secret"] });
    for (const [kind, entityId] of Object.entries({ payment: "tr_1", refund: "re_1", chargeback: "chb_1" })) {
      const simple = signMollieEvent({ id: "event_1", type: `${kind}.any`, entityId }, "demo-secret");
      expect(adapter.read(simple).pointer).toEqual({ kind, id: entityId });
      expect(await fetchPointer(adapter, kind, entityId)).toMatchObject([
        { reversals: [{ id: "re_1" }, { id: "chb_1" }] },
      ]);
      expect(() => createOfflineAdapter().read(simple)).toThrow(/`api` key/);
    }
    expect(await fetchPointer(adapter, "refund", "re_2")).toBeNull();
  });
});

describe("the classic webhook", () => {
  test("is an unsigned pointer and never a fact", () => {
    expect(createApiAdapter().verify(createClassicRequest("tr_1"), NOW)).toEqual({ ok: true });
    expect(createApiAdapter().read(createClassicRequest("tr_1&status=paid"))).toMatchObject({
      facts: [],
      pointer: { kind: "payment", id: "tr_1", unsigned: true },
    });
  });

  test.each(["", "tr_", "tr_1/../../methods", "tr_1%3Fa=b", "tr_1%0A", `tr_1&pad=${"x".repeat(300)}`])(
    "the id %j is refused, and goes into no URL",
    async (id) => {
      expect(createApiAdapter().verify(createClassicRequest(id), NOW)).toMatchObject({ ok: false });
      expect(await createApiAdapter().api?.byId?.(id, {}, signal)).toEqual([]);
      expect(mock.calls).toEqual([]);
    },
  );

  test("only a 404 means that Mollie does not know the id", async () => {
    expect(await fetchPointer(createApiAdapter(), "payment", "tr_1")).toBeNull();
    for (const status of [301, 401, 429, 500]) {
      mock.intercept = () => createJsonResponse(status, { status });
      await expect(fetchPointer(createApiAdapter(), "payment", "tr_1")).rejects.toThrow(ProviderApiError);
    }
    mock.intercept = () => createJsonResponse(200, "<html>");
    await expect(fetchPointer(createApiAdapter(), "payment", "tr_1")).rejects.toThrow(PayloadParseError);
  });

  test("a synthetic classic webhook has a caveat", () => {
    const sample = { id: "7", status: "succeeded", amount: "5" as Amount, currency: "EUR", paidAt: NOW } as const;
    expect(createApiAdapter().sign(sample, NOW)).toMatchObject({
      ...createClassicRequest("tr_7"),
      caveat: expect.stringMatching(/dropped/),
    });
  });
});

describe("configuration", () => {
  test("needs a secret or an API key", () => expect(() => createAdapter(mollie, {})).toThrow(/is needed/));
  test("refuses a key of the other mode", () =>
    expect(() => createApiAdapter({ mode: "test" })).toThrow(/is a live key/));
});

describe("recovery", () => {
  const createOldPayment = (days: number) => ({
    createdAt: toIsoTime(NOW - days * DAY_MS),
    paidAt: toIsoTime(NOW - days * DAY_MS),
  });
  const addPayments = (count: number, fields = {}) => {
    for (let n = 0; n < count; n++) mock.put(createPayment(`tr_n${mock.entities.size}`, fields));
  };

  test("reads every page of the window, and stops once past `lookBack`", async () => {
    addPayments(600);
    addPayments(1000, createOldPayment(40));
    expect(new Set((await listAll(createApiAdapter(), NOW - DAY_MS)).map(({ id }) => id)).size).toBe(600);
    expect(mock.getPaths().filter((path) => path === "/v2/payments")).toHaveLength(3);
  });

  test("finds old payments that were paid, refunded or won back in the window", async () => {
    addPayments(300, createOldPayment(5));
    mock.put(
      createPayment("tr_late", { createdAt: toIsoTime(NOW - 12 * DAY_MS) }),
      ...["tr_refunded", "tr_failedRefund", "tr_won", "tr_quiet"].map((id) => createPayment(id, createOldPayment(200))),
      createRefund("re_1", "tr_refunded", "25.99"),
      createRefund("re_2", "tr_failedRefund", "1.00", { status: "failed", ...createOldPayment(4) }),
      createRefund("re_3", "tr_quiet", "1.00", createOldPayment(4)),
      createChargeback("chb_1", "tr_won", "25.99", { ...createOldPayment(90), reversedAt: toIsoTime(NOW) }),
    );
    expect(await listAll(createApiAdapter(), NOW - DAY_MS)).toMatchObject([
      { id: "tr_late", status: "succeeded" },
      { id: "tr_refunded", status: "succeeded", reversals: [{ id: "re_1", state: "taken" }] },
      { id: "tr_failedRefund", reversals: [{ id: "re_2", state: "undone" }] },
      { id: "tr_won", reversals: [{ id: "chb_1", state: "undone" }] },
    ]);
  });

  test("the key never follows a link to another origin", async () => {
    const other = await startMollieMock();
    mock.linkOrigin = other.url;
    addPayments(251);
    expect(await listAll(createApiAdapter(), NOW - DAY_MS)).toHaveLength(251);
    expect(other.calls).toEqual([]);
    await other.close();
  });

  test("a page that fails, or leads back to itself, fails the sweep", async () => {
    addPayments(251);
    mock.intercept = ({ url }) => (url.searchParams.has("from") ? createJsonResponse(503, {}) : undefined);
    await expect(listAll(createApiAdapter(), NOW - DAY_MS)).rejects.toThrow(/answered 503/);
    mock.intercept = ({ url }) =>
      createJsonResponse(200, { _embedded: { refunds: [] }, _links: { next: { href: url.href } } });
    await expect(listAll(createApiAdapter(), NOW - DAY_MS)).rejects.toThrow(/leads back/);
  });
});
