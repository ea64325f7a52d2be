import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseAmount } from "../../../../src/domain/money/amount.js";
import { PayloadParseError, ProviderApiError } from "../../../../src/providers/provider.js";
import { uugate } from "../../../../src/providers/uugate/index.js";
import {
  createAdapter,
  createSkippingClock,
  getApi,
  listAll,
  NOW,
  readFact,
  signal,
} from "../../../support/providers/adapter.js";
import { startLookupMock } from "../../../support/providers/custom/mock.js";

const PAID = {
  orderNo: "1",
  merchantOrderNo: "ord-1",
  chainCode: "BSC",
  tokenSymbol: "USDT",
  amount: "25.50",
  status: "done",
};
const OTHERS = [
  { ...PAID, orderNo: "2", merchantOrderNo: "ord-10" },
  { ...PAID, orderNo: "3", merchantOrderNo: "ORD-1" },
];

const createLookupApi = (lookup: unknown, options = {}, clock = createSkippingClock()) =>
  createAdapter(uugate, { secrets: ["secret"], paidStatuses: ["done"], lookup, ...options }, { clock });
const findByReference = (lookup: unknown, options = {}) =>
  getApi(createLookupApi(lookup, options)).byReference("ord-1", signal);

describe("a function", () => {
  test("is called by reference, id and time, and its results are filtered", async () => {
    const lookup = vi.fn(async (_query) => [PAID, ...OTHERS]);
    const adapter = createLookupApi(lookup);
    expect(await getApi(adapter).byReference("ord-1", signal)).toEqual([readFact(adapter, PAID)]);
    expect(await getApi(adapter).byId("2", {}, signal)).toMatchObject([{ id: "2" }]);
    expect(await getApi(adapter).byId("9", { reference: "ord-1" }, signal)).toEqual([]);
    expect(await listAll(adapter, NOW)).toHaveLength(3);
    expect(lookup.mock.calls.map(([query]) => query)).toEqual([
      { reference: "ord-1" },
      { id: "2" },
      { id: "9", reference: "ord-1" },
      { since: "2027-11-03T08:15:07.000Z" },
    ]);
  });

  test("yields every row of a long result", async () => {
    const all = Array.from({ length: 450 }, (_, index) => ({ ...PAID, orderNo: String(index) }));
    const facts = await listAll(
      createLookupApi(() => all),
      NOW,
    );
    expect(facts.map(({ id }) => id)).toEqual(all.map(({ orderNo }) => orderNo));
  });

  test("may return an object or null for one payment", async () => {
    expect(await findByReference(() => PAID)).toHaveLength(1);
    expect(await findByReference(() => null)).toEqual([]);
  });

  test.each([[undefined], [false], ["[]"], [{ error: "down" }], [{ data: [] }], [[PAID, null]]])(
    "the result %j is an error, not an empty list",
    (result) => expect(findByReference(() => result)).rejects.toThrow(PayloadParseError),
  );

  test("must set lookupBy if it cannot list", async () => {
    await expect(
      listAll(
        createLookupApi(() => null),
        NOW,
      ),
    ).rejects.toThrow("lookupBy");
    const lookup = vi.fn((_query) => [PAID]);
    const api = getApi(createLookupApi(lookup, { lookupBy: ["reference"] }));
    expect(api.list).toBeUndefined();
    expect(await api.byId("1", { reference: "ord-1" }, signal)).toHaveLength(1);
    expect(lookup.mock.calls[0]?.[0]).toEqual({ reference: "ord-1" });
    await expect(api.byId("1", {}, signal)).rejects.toThrow(ProviderApiError);
  });

  test("its error is a failure that does not repeat its message", async () => {
    const failure = await findByReference(() => Promise.reject(new TypeError("bad key sk_123"))).catch(
      (error) => error,
    );
    expect(failure).toBeInstanceOf(ProviderApiError);
    expect(failure.message).toContain("TypeError");
    expect(failure.message).not.toContain("sk_123");
  });

  test("times out and aborts its signal", async () => {
    const lookup = vi.fn((_query, _context) => new Promise(() => {}));
    await expect(findByReference(lookup)).rejects.toThrow("no answer in 120 s");
    expect(lookup.mock.calls[0]?.[1].signal.aborted).toBe(true);
  });

  test("stopping does not wait for it", async () => {
    const stop = new AbortController();
    const pendingCall = getApi(createLookupApi(() => new Promise(() => {}))).byReference("ord-1", stop.signal);
    stop.abort(new Error("stopping"));
    await expect(pendingCall).rejects.toThrow("stopping");
  });
});

describe("JavaScript values", () => {
  const findFirst = async (change: object) =>
    (await findByReference(() => [{ ...PAID, ...change }], { fields: { paidAt: "at" } }))[0];

  test("numbers, big integers and dates are read exactly, and unused fields not at all", async () => {
    const fact = await findFirst({ orderNo: 2n ** 53n + 1n, amount: 19.99, at: new Date(NOW), rate: 1 / 3 });
    expect(fact).toMatchObject({ id: "9007199254740993", amount: "19.99", paidAt: NOW });
    expect(await findFirst({ orderNo: 2 ** 53 - 1, amount: 1e-7 })).toMatchObject({
      id: "9007199254740991",
      amount: "0.0000001",
    });
  });

  test("any decimal of 15 digits survives as a number", () => {
    const property = fc.asyncProperty(fc.bigInt(0n, 10n ** 15n - 1n), fc.nat(18), async (digits, places) => {
      const text = `${digits}e-${places}`;
      expect((await findFirst({ amount: Number(text) }))?.amount).toBe(parseAmount(text));
    });
    return fc.assert(property, { seed: 1 });
  });

  test.each([
    { orderNo: 2 ** 53 },
    { amount: 0.1 + 0.2 },
    { amount: 1e21 },
    { amount: Number("1.234567890123456789") },
  ])("%j may have been rounded, and is refused", (change) =>
    expect(findFirst(change)).rejects.toThrow("Return it as a string"),
  );

  test.each([Number.NaN, Number.POSITIVE_INFINITY, -1])("the amount %d is refused", (amount) =>
    expect(findFirst({ amount })).rejects.toThrow("fields.amount"),
  );
});

describe("a URL", () => {
  async function startMock() {
    const mock = await startLookupMock();
    onTestFinished(mock.close);
    const json = JSON.stringify(PAID).replace('"25.50"', "10.000000000000000001");
    mock.payments.set("1", { id: "1", reference: "ord-1", at: NOW, json });
    return mock;
  }

  test("gets the query as a signed POST, and its numbers keep every digit", async () => {
    const mock = await startMock();
    expect(await findByReference(mock.lookup)).toMatchObject([{ id: "1", amount: "10.000000000000000001" }]);
    expect(await listAll(createLookupApi(mock.lookup), NOW + 1)).toEqual([]);
    expect(mock.queries).toEqual([{ reference: "ord-1" }, { since: "2027-11-03T08:15:07.001Z" }]);
  });

  test("429, 5xx and a lost connection are retried with backoff", async () => {
    const mock = await startMock();
    const clock = createSkippingClock();
    mock.queuedResponses.push({ status: 429, headers: { "retry-after": "3" } }, { status: 502 }, "drop");
    expect(await listAll(createLookupApi(mock.lookup, {}, clock), NOW)).toHaveLength(1);
    expect(clock.waits).toEqual([3000, 1000, 2000]);
  });

  test.each([{ status: 404 }, { status: 302 }, { status: 204 }, { status: 200, body: "<html>" }])(
    "the reply %j is an error, not an empty list",
    async (reply) => {
      const mock = await startMock();
      mock.queuedResponses.push(reply);
      await expect(findByReference(mock.lookup)).rejects.toThrow(/answered|not valid JSON/);
    },
  );

  test("a wrong secret is named", async () => {
    const { lookup } = await startMock();
    await expect(findByReference({ ...lookup, secret: `whsec_${"A".repeat(32)}` })).rejects.toThrow("lookup.secret");
    expect(() => createLookupApi({ ...lookup, secret: "plain" })).toThrow("whsec_");
  });
});
