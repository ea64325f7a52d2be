import { LosslessNumber } from "lossless-json";
import { createJsonResponse, type MockResponse, startMockApi } from "../../mock-server.js";
import { NOW, toIsoTime } from "../adapter.js";

export const TOKEN = "APP_USR-mock-token";
export const ACCOUNT = "55501234";
export const toJsonNumber = (digits: string) => new LosslessNumber(digits);

type Payment = { id: LosslessNumber; date_last_updated: string } & Record<string, unknown>;

export const createMercadoPagoPayment = (id: string, fields: object = {}): Payment => ({
  id: toJsonNumber(id),
  status: "approved",
  status_detail: "accredited",
  external_reference: "ord-1",
  transaction_amount: toJsonNumber("2599.5"),
  transaction_amount_refunded: 0,
  currency_id: "MXN",
  live_mode: true,
  collector_id: toJsonNumber(ACCOUNT),
  refunds: [],
  date_approved: toIsoTime(NOW),
  date_last_updated: toIsoTime(NOW),
  ...fields,
});

const createErrorReply = (status: number, error: string): MockResponse =>
  createJsonResponse(status, { status, error, message: error, cause: [] });

export async function startMercadoPagoMock() {
  const payments = new Map<string, Payment>();
  const chargebacks = new Map<string, object>();

  function searchPayments(query: URLSearchParams): MockResponse {
    const getUpdateTime = (item: Payment) => Date.parse(item.date_last_updated);
    let found = [...payments.values()];
    if (query.has("external_reference"))
      found = found.filter((item) => item.external_reference === query.get("external_reference"));
    if (query.has("range")) {
      const begin = Date.parse(query.get("begin_date") ?? "");
      const end = Date.parse(query.get("end_date") ?? "");
      if (query.get("range") !== "date_last_updated" || !(begin <= end)) return createErrorReply(400, "bad_request");
      found = found.filter((item) => begin <= getUpdateTime(item) && getUpdateTime(item) <= end);
    }
    if (query.get("sort") === "date_last_updated") found.sort((a, b) => getUpdateTime(a) - getUpdateTime(b));
    if (query.get("criteria") !== "asc") found.reverse();
    const limit = Math.min(Number(query.get("limit") ?? 30), 30);
    const offset = Number(query.get("offset") ?? 0);
    return createJsonResponse(200, {
      paging: { total: found.length, limit, offset },
      results: found.slice(offset, offset + limit),
    });
  }

  const api = await startMockApi(({ url, headers }) => {
    if (headers.authorization !== `Bearer ${TOKEN}`) return createErrorReply(401, "unauthorized");
    if (url.pathname === "/v1/payments/search") return searchPayments(url.searchParams);
    const [, kind, id = ""] = /^\/v1\/(payments|chargebacks)\/(\d+)$/.exec(url.pathname) ?? [];
    const found = (kind === "payments" ? payments : chargebacks).get(id);
    return found ? createJsonResponse(200, found) : createErrorReply(404, "not_found");
  });
  return Object.assign(api, {
    payments,
    chargebacks,
    put(...items: Payment[]) {
      for (const item of items) payments.set(item.id.value, item);
    },
  });
}
