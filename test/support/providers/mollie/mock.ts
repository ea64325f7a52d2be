import { type Amount, addAmounts, formatAmount, ZERO } from "../../../../src/domain/money/amount.js";
import { createJsonResponse, type MockResponse, startMockApi } from "../../mock-server.js";
import { NOW, toIsoTime } from "../adapter.js";

export const KEY = "live_mockKey";
export const PROFILE = "pfl_a8Rw2kD4";
export const toEuros = (value: string) => ({ currency: "EUR", value });

type Entity = { id: string; createdAt: string } & Record<string, unknown>;

export const createPayment = (id: string, fields: object = {}): Entity => ({
  resource: "payment",
  id,
  mode: "live",
  profileId: PROFILE,
  status: "paid",
  amount: toEuros("25.99"),
  metadata: { reference: "ord-1" },
  createdAt: toIsoTime(NOW - 60_000),
  paidAt: toIsoTime(NOW),
  ...fields,
});

export const createRefund = (id: string, paymentId: string, value: string, fields: object = {}): Entity => ({
  resource: "refund",
  id,
  paymentId,
  mode: "live",
  amount: toEuros(value),
  status: "refunded",
  createdAt: toIsoTime(NOW),
  ...fields,
});

export const createChargeback = (id: string, paymentId: string, value: string, fields: object = {}): Entity => ({
  resource: "chargeback",
  id,
  paymentId,
  amount: toEuros(value),
  reversedAt: null,
  createdAt: toIsoTime(NOW),
  ...fields,
});

const createErrorReply = (status: number, title: string): MockResponse =>
  createJsonResponse(status, { status, title, detail: title });

export async function startMollieMock() {
  const entities = new Map<string, Entity>();
  const listEntities = (resource: string) => [...entities.values()].filter((entity) => entity.resource === resource);

  function serializeEntity(entity: Entity, embed: boolean) {
    if (entity.resource !== "payment") return entity;
    const refunds = listEntities("refund").filter(({ paymentId }) => paymentId === entity.id);
    const chargebacks = listEntities("chargeback").filter(({ paymentId }) => paymentId === entity.id);
    const sumAmounts = (items: Entity[]) => {
      const value = items.reduce((sum, { amount }) => addAmounts(sum, (amount as { value: Amount }).value), ZERO);
      return value === ZERO ? undefined : toEuros(formatAmount(value, "EUR"));
    };
    return {
      amountRefunded: sumAmounts(refunds.filter(({ status }) => status !== "failed" && status !== "canceled")),
      amountChargedBack: sumAmounts(chargebacks.filter(({ reversedAt }) => !reversedAt)),
      _embedded: embed ? { refunds, chargebacks } : undefined,
      ...entity,
    };
  }

  const api = await startMockApi(({ url, headers }) => {
    const query = url.searchParams;
    if (headers.authorization !== `Bearer ${KEY}`) return createErrorReply(401, "Unauthorized Request");
    if (query.has("testmode") || query.has("profileId")) return createErrorReply(422, "Unprocessable Entity");
    const [, list, id] = /^\/v2\/(payments|refunds|chargebacks)(?:\/(\w+))?$/.exec(url.pathname) ?? [];
    const found = list === "payments" && id ? entities.get(id) : undefined;
    if (found) return createJsonResponse(200, serializeEntity(found, query.get("embed") === "refunds,chargebacks"));
    if (!list || id) return createErrorReply(404, "Not Found");
    const limit = Number(query.get("limit") ?? 50);
    if (limit > 250) return createErrorReply(400, "Bad Request");
    const items = listEntities(list.slice(0, -1)).sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
    const start = query.has("from") ? items.findIndex((item) => item.id === query.get("from")) : 0;
    if (start < 0) return createErrorReply(400, "Invalid cursor value");
    const after = items[start + limit];
    const page = items.slice(start, start + limit).map((item) => serializeEntity(item, false));
    const next = after ? { href: `${mock.linkOrigin}/v2/${list}?from=${after.id}&limit=${limit}` } : null;
    return createJsonResponse(200, { count: page.length, _embedded: { [list]: page }, _links: { next } });
  });
  const mock = Object.assign(api, {
    entities,
    linkOrigin: api.url,
    put(...items: Entity[]) {
      for (const item of items) entities.set(item.id, item);
    },
  });
  return mock;
}
