import { describe, expect, onTestFinished, test } from "vitest";
import { payrequest } from "../../../../src/providers/payrequest/index.js";
import { PayloadParseError, ProviderApiError } from "../../../../src/providers/provider.js";
import {
  createAdapter,
  createSkippingClock,
  getApi,
  listAll,
  NOW,
  signal,
} from "../../../support/providers/adapter.js";
import {
  createWebhook,
  type MockOptions,
  type MockPayment,
  startPayRequestMock,
} from "../../../support/providers/payrequest/mock.js";

const DAY = 86_400_000;
const DATES = { parameters: { from: "first_day", to: "last_day" } };

const createPayment = (id: number, more: Partial<MockPayment> = {}): MockPayment => ({
  id: String(id),
  amount: "19.90",
  reference: `ord-${id}`,
  paidAt: NOW - id * 1000,
  ...more,
});
const createPayments = (count: number) => Array.from({ length: count }, (_, index) => createPayment(index + 1));
const getIds = (facts: { id: string }[]) => facts.map(({ id }) => id).sort();

async function openApi(payments: MockPayment[], options: MockOptions = {}, api = {}) {
  const clock = createSkippingClock();
  const mock = await startPayRequestMock({ now: clock.now, ...options });
  onTestFinished(mock.close);
  mock.add(...payments);
  const adapter = createAdapter(payrequest, { secrets: ["secret"], api: { ...mock.api, ...api } }, { clock });
  return { mock, clock, adapter, api: getApi(adapter), list: () => listAll(adapter, NOW - DAY) };
}

test("a source has an API only with a token, and its listed ids are declared unconfirmed", async () => {
  expect(createAdapter(payrequest, { secrets: ["secret"] }).api).toBeUndefined();
  expect((await openApi([])).api.listedIdsUnconfirmed).toBe(true);
});

describe("list", () => {
  test("a row gives the same fact as its webhook", async () => {
    const payment = createPayment(1, { id: "9007199254740993", providerKey: "3051", email: "noor@example.org" });
    const { adapter, list } = await openApi([payment]);
    expect(await list()).toEqual(adapter.read(createWebhook(payment, "secret", NOW)).facts);
  });

  test.each<MockOptions>([{}, { bare: true }, { ignore: ["per_page"] }, { bare: true, ignore: ["per_page"] }])(
    "reads every page with %j",
    async (options) => {
      const { list } = await openApi(createPayments(250), options);
      expect(getIds(await list())).toEqual(getIds(createPayments(250)));
    },
  );

  test.each<MockOptions>([{}, { bare: true }])("an empty account is empty with %j", async (options) => {
    expect(await (await openApi([], options)).list()).toEqual([]);
  });

  test("rechecks status and time when the filters are ignored, whatever the order of rows", async () => {
    const old = createPayments(150).map((payment) => ({ ...payment, paidAt: NOW - 9 * DAY }));
    const unpaid = ["open", "pending", "failed"].map((status, index) => createPayment(200 + index, { status }));
    const options = { oldestFirst: true, ignore: ["status", "first_day", "last_day"] };
    const { list } = await openApi(
      [...old, ...unpaid, createPayment(300), createPayment(301, { paidAt: NOW + DAY })],
      options,
      DATES,
    );
    expect(getIds(await list())).toEqual(["300"]);
  });

  test("an undocumented status is unclear, never paid", async () => {
    const { list } = await openApi([createPayment(1, { status: "charged_back" })], { ignore: ["status"] });
    expect(await list()).toMatchObject([{ status: "unclear", note: expect.stringContaining("charged_back") }]);
  });

  test("sends no date filter until its name is given", async () => {
    const { mock, list } = await openApi([]);
    await list();
    expect(mock.queries).toEqual([{ status: "paid", per_page: "100", page: "1" }]);
  });

  test("uses the names that it is given", async () => {
    const parameters = { status: "state", page: "p", perPage: "limit", from: "a", to: "b" };
    const { mock, list } = await openApi([], {}, { parameters, lookBack: "1d" });
    await list();
    expect(mock.queries).toEqual([{ state: "paid", limit: "100", p: "1", a: "2027-10-30", b: "2027-11-05" }]);
  });

  test("finds a transfer begun weeks before it was paid, if the date filters go by its beginning", async () => {
    const { list } = await openApi([createPayment(1, { createdAt: NOW - 20 * DAY })], {}, DATES);
    expect(getIds(await list())).toEqual(["1"]);
  });

  test.each<MockOptions>([{}, { bare: true }])("fails if the page number is ignored, with %j", async (options) => {
    const { list } = await openApi(createPayments(150), { ...options, ignore: ["page"] });
    await expect(list()).rejects.toThrow("api.parameters.page");
  });

  test("takes a short list that is not paged at all", async () => {
    const { list } = await openApi(createPayments(3), { bare: true, ignore: ["page"] });
    expect(getIds(await list())).toEqual(["1", "2", "3"]);
  });

  test("fails if a row leaves the list between pages, as another would be skipped", async () => {
    const { mock, api } = await openApi(createPayments(150));
    const pages = api.list({ from: 0, to: NOW }, signal)[Symbol.asyncIterator]();
    await pages.next();
    mock.payments.delete("1");
    await expect(pages.next()).rejects.toThrow("shrank");
  });

  const row = '"id":1,"amount":1,"currency":"EUR"';
  test.each([
    "<html>",
    "[]",
    '{"data":[]}',
    '{"success":false,"data":[]}',
    '{"success":true,"data":null}',
    '{"success":true,"data":{"payments":[]}}',
    '{"success":true,"data":{"data":[]}}',
    '{"success":true,"data":{"data":[],"current_page":1,"last_page":3}}',
    `{"success":true,"data":[{${row},"description":"a"}]}`,
    `{"success":true,"data":[{${row},"status":"paid"}]}`,
    '{"success":true,"data":[{"invoice_id":1,"amount":1,"currency":"EUR","description":"a","status":"paid"}]}',
  ])("the reply %s is an error, not an empty list", async (body) => {
    const { mock, list } = await openApi([]);
    mock.queuedResponses.push({ status: 200, body });
    await expect(list()).rejects.toThrow(PayloadParseError);
  });
});

describe("failures", () => {
  test("an expired token is a failure that names the key, and is not retried", async () => {
    const { mock, list } = await openApi(createPayments(1), {}, { key: "lapsed" });
    await expect(list()).rejects.toMatchObject({ status: 401, message: expect.stringContaining("has expired") });
    expect(mock.queries).toHaveLength(1);
  });

  test("429, 500 and a lost connection are retried, as long as Retry-After says", async () => {
    const { mock, clock, list } = await openApi(createPayments(1));
    mock.queuedResponses.push({ status: 429, headers: { "retry-after": "17" } }, { status: 500 }, "drop");
    expect(getIds(await list())).toEqual(["1"]);
    expect(clock.waits).toEqual([17_000, 1000, 2000]);
  });

  test("a later page that keeps failing fails the list", async () => {
    const { mock, list } = await openApi(createPayments(150));
    mock.queuedResponses.push(undefined, ...Array(5).fill({ status: 500 }));
    await expect(list()).rejects.toThrow(ProviderApiError);
  });

  test("stays inside 60 requests a minute", async () => {
    const { mock, api } = await openApi([]);
    for (let count = 0; count < 100; count++) await api.byReference("ord-1", signal);
    expect(mock.queries).toHaveLength(100);
    expect(mock.throttled).toBe(0);
  });
});

describe("byReference", () => {
  test.each<MockOptions>([{}, { ignore: ["description"] }])("keeps exact matches only, with %j", async (options) => {
    const others = [
      createPayment(501, { reference: "ORD-1" }),
      createPayment(502, { reference: "ord-1", status: "open" }),
    ];
    const { api } = await openApi([...createPayments(300), ...others], { oldestFirst: true, ...options });
    const found = await api.byReference("ord-1", signal);
    expect(found.map(({ id, status }) => [id, status])).toEqual([
      ["502", "pending"],
      ["1", "succeeded"],
    ]);
  });

  test("a reference stays text in the query", async () => {
    const reference = "a&status=open#b +é";
    const { api } = await openApi([createPayment(1, { reference })]);
    expect(getIds(await api.byReference(reference, signal))).toEqual(["1"]);
  });
});

describe("byId", () => {
  test("queries by reference if it is known", async () => {
    const { mock, api } = await openApi([...createPayments(700), createPayment(701, { reference: "ord-700" })]);
    expect(getIds(await api.byId("700", { reference: "ord-700" }, signal))).toEqual(["700"]);
    expect(mock.queries).toHaveLength(1);
  });

  test("otherwise scans the list for the payment id or the processor's id", async () => {
    const { api } = await openApi([...createPayments(150), createPayment(151, { status: "open" })]);
    expect(getIds(await api.byId("tr_120", {}, signal))).toEqual(["120"]);
    expect(await api.byId("151", {}, signal)).toMatchObject([{ status: "pending" }]);
    expect(await api.byId("../invoices", {}, signal)).toEqual([]);
  });

  test("throws after five pages instead of returning nothing", async () => {
    const { mock, api } = await openApi(createPayments(700));
    await expect(api.byId("650", {}, signal)).rejects.toThrow("not among the first 500");
    expect(mock.queries).toHaveLength(5);
  });
});
