import { Paddle } from "@paddle/paddle-node-sdk";
import { afterEach, beforeEach, expect, test } from "vitest";
import { ProviderApiError } from "../../../../src/providers/provider.js";
import { createSkippingClock, signal } from "../../../support/providers/adapter.js";
import {
  createAdjustment,
  createId,
  createPaddleAdapter,
  createTransaction,
  PAID_AT,
} from "../../../support/providers/paddle/events.js";
import { API_KEY, createErrorReply, startPaddleMock } from "../../../support/providers/paddle/mock.js";

const NOW = Date.parse(PAID_AT);
const getTimeDaysAgo = (days) => new Date(NOW - days * 86_400_000).toISOString();

let mock: Awaited<ReturnType<typeof startPaddleMock>>;
let clock: ReturnType<typeof createSkippingClock>;

beforeEach(async () => {
  mock = await startPaddleMock();
  clock = createSkippingClock(NOW);
});
afterEach(() => mock.close());

const createApi = (key = API_KEY) => createPaddleAdapter({ api: { key, url: mock.url } }, { clock }).api;
const addEntity = (entity) => (entity.action ? mock.adjustments : mock.transactions).set(entity.id, entity);

function addPayments(count) {
  for (let n = 1; n <= count; n++) addEntity(createTransaction({ id: createId("txn", n) }));
}

async function runSweep() {
  const facts = [];
  for await (const page of createApi().list({ from: NOW - 1000, to: NOW + 1000 }, signal)) facts.push(...page);
  return facts;
}

test("Paddle's SDK can page through the mock", async () => {
  for (let n = 1; n <= 65; n++)
    addEntity(createTransaction({ id: createId("txn", n), items: [], details: null, payments: [] }));
  const ids = [];
  const listing = new Paddle(API_KEY, { environment: mock.url }).transactions.list({
    "updatedAt[GTE]": getTimeDaysAgo(1),
    status: ["paid", "completed"],
    orderBy: "id[ASC]",
  });
  for await (const { id } of listing) ids.push(id);
  expect(ids).toEqual([...mock.transactions.keys()]);
  expect(mock.calls).toHaveLength(3);
});

test("a payment comes with all its refunds, since no status says refunded", async () => {
  addPayments(2);
  for (let n = 1; n <= 60; n++) addEntity(createAdjustment({ id: createId("adj", n), totals: { total: "10" } }));
  const [fact] = await createApi().byId(createId("txn", 1), {}, signal);
  expect(fact).toMatchObject({ status: "succeeded", reference: "ord-1042", amount: "24.2" });
  expect(fact.reversals).toHaveLength(60);
  expect(await createApi().byId(createId("txn", 2), {}, signal)).toMatchObject([{ reversals: [] }]);
  expect(await createApi().byId(createId("txn", 3), {}, signal)).toEqual([]);
});

test.each(["", "../adjustments", `${createId("txn", 1)}?x=1`, `${createId("txn", 1)}\n`])(
  "id %j is never sent",
  async (id) => {
    expect(await createApi().byId(id, {}, signal)).toEqual([]);
    expect(mock.calls).toEqual([]);
  },
);

test("a sweep reads every page and stops when has_more is false", async () => {
  addPayments(90);
  addEntity(createTransaction({ id: createId("txn", 91), status: "ready" }));
  addEntity(createTransaction({ id: createId("txn", 92) }, getTimeDaysAgo(1)));
  expect((await runSweep()).map(({ id }) => id)).toEqual([...mock.transactions.keys()].slice(0, 90));
  expect(mock.getPaths().filter((path) => path === "/transactions")).toHaveLength(3);
});

test("a sweep finds a refund approved now for an old payment, without reading all history", async () => {
  for (let n = 1; n <= 300; n++) addEntity(createAdjustment({ id: createId("adj", n) }, getTimeDaysAgo(100)));
  addEntity(createAdjustment({ id: createId("adj", 301), updated_at: PAID_AT }, getTimeDaysAgo(20)));
  for (let n = 302; n <= 400; n++) addEntity(createAdjustment({ id: createId("adj", n) }, getTimeDaysAgo(5)));
  expect(await runSweep()).toMatchObject([
    { id: createId("txn", 1), reversals: [{ id: createId("adj", 301), state: "taken" }] },
  ]);
  expect(mock.getPaths().filter((path) => path === "/adjustments")).toHaveLength(3);
});

test("a listed payment carries a refund from before the window", async () => {
  addEntity(createTransaction({ updated_at: PAID_AT }, getTimeDaysAgo(60)));
  addEntity(createAdjustment({}, getTimeDaysAgo(50)));
  expect(await runSweep()).toMatchObject([{ status: "succeeded", reversals: [{ state: "taken" }] }]);
});

test("only the cursor is taken from the next link", async () => {
  addPayments(31);
  mock.intercept = (_call, { body }) => {
    body.meta.pagination.next = body.meta.pagination.next.replace(/\/\w+\?/, "/elsewhere?");
  };
  expect(await runSweep()).toHaveLength(31);
});

test.each([null, "?after=same"])("more pages with the next link %j is a failure, not the end", async (next) => {
  mock.intercept = (_call, { body }) => {
    body.meta.pagination = { has_more: true, next: next && `${mock.url}/adjustments${next}` };
  };
  await expect(runSweep()).rejects.toThrow(/gave no next page|leads back/);
});

test("an error on a later page fails the sweep", async () => {
  addPayments(31);
  mock.intercept = ({ url }) => (url.searchParams.has("after") ? createErrorReply(500, "internal_error") : undefined);
  await expect(runSweep()).rejects.toThrow(ProviderApiError);
});

test("retries after a 429", async () => {
  addPayments(1);
  const limited = createErrorReply(429, "too_many_requests", { "retry-after": "60" });
  mock.intercept = () => (mock.calls.length === 1 ? limited : undefined);
  expect(await runSweep()).toHaveLength(1);
  expect(clock.waits).toEqual([60_000]);
});

test("a wrong key is named as the cause", async () => {
  await expect(createApi("wrong").byId(createId("txn", 1), {}, signal)).rejects.toThrow(/API key is wrong/);
});
