import { createJsonResponse, type MockResponse, startMockApi } from "../../mock-server.js";
import { NOW, toIsoTime } from "../adapter.js";
import { createCertificate } from "./certificate.js";

export const ACCOUNT = "EXMPL2345MRCH";
export const CERTIFICATE_PATH = "/v1/notifications/certs/CERT-360caa42-fca2a594";
export const toEuros = (value: string) => ({ currency_code: "EUR", value });

export const createCapture = (id: string, fields: object = {}) => ({
  id,
  status: "COMPLETED",
  amount: toEuros("25.99"),
  custom_id: "ord-1",
  payee: { merchant_id: ACCOUNT },
  create_time: toIsoTime(NOW),
  ...fields,
});

export const createRefund = (id: string, captureId: string, value: string, fields: object = {}) => ({
  id,
  status: "COMPLETED",
  amount: toEuros(value),
  update_time: toIsoTime(NOW),
  links: [
    { rel: "self", href: `https://api.paypal.com/v2/payments/refunds/${id}` },
    { rel: "up", href: `https://api.paypal.com/v2/payments/captures/${captureId}` },
  ],
  ...fields,
});

export const createDispute = (id: string, captureId: string, value: string, fields: object = {}) => ({
  dispute_id: id,
  status: "UNDER_REVIEW",
  dispute_life_cycle_stage: "CHARGEBACK",
  dispute_amount: toEuros(value),
  disputed_transactions: [{ seller_transaction_id: captureId }],
  update_time: toIsoTime(NOW),
  ...fields,
});

export const createResolution = (outcome_code: string) => ({ status: "RESOLVED", dispute_outcome: { outcome_code } });

const createErrorReply = (status: number, name: string): MockResponse =>
  createJsonResponse(status, { name, message: name, debug_id: "1", details: [] });
const CREDENTIALS = { clientId: "mock-client", key: "mock-secret" };
const BASIC = `Basic ${btoa("mock-client:mock-secret")}`;
const EVENTS = "/v1/notifications/webhooks-events";

export async function startPayPalMock() {
  const objects = new Map<string, Record<string, unknown>>();
  const events: { id: string; event_type: string; create_time: string; resource: object }[] = [];
  const tokens = new Set<string>();
  const pem = createCertificate();

  function listEvents(query: URLSearchParams): MockResponse {
    const [from, to] = [Date.parse(query.get("start_time") ?? ""), Date.parse(query.get("end_time") ?? "")];
    if (!(from <= to)) return createErrorReply(400, "VALIDATION_ERROR");
    const found = events.filter(({ create_time }) => from <= Date.parse(create_time) && Date.parse(create_time) <= to);
    const start = Number(query.get("index") ?? 0);
    const end = start + Number(query.get("page_size") ?? 10);
    const next = new URLSearchParams({ ...Object.fromEntries(query), index: String(end) });
    const links = end < found.length ? [{ rel: "next", href: `${mock.linkOrigin}${EVENTS}?${next}` }] : [];
    const page = found.slice(start, end);
    return createJsonResponse(200, { events: page, count: page.length, links });
  }

  const server = await startMockApi(({ method, url, headers, body }) => {
    if (url.pathname.startsWith("/v1/notifications/certs/"))
      return url.pathname === CERTIFICATE_PATH ? createJsonResponse(200, pem) : createErrorReply(404, "NOT_FOUND");
    if (url.pathname === "/v1/oauth2/token") {
      if (method !== "POST" || headers.authorization !== BASIC || body !== "grant_type=client_credentials")
        return createJsonResponse(401, { error: "invalid_client" });
      const access_token = `token-${server.calls.length}`;
      tokens.add(`Bearer ${access_token}`);
      return createJsonResponse(200, { access_token, token_type: "Bearer", expires_in: 32_400 });
    }
    if (!tokens.has(headers.authorization ?? "")) return createErrorReply(401, "AUTHENTICATION_FAILURE");
    if (url.pathname === EVENTS) return listEvents(url.searchParams);
    const found = objects.get(url.pathname) ?? events.find(({ id }) => url.pathname === `${EVENTS}/${id}`);
    return found ? createJsonResponse(200, found) : createErrorReply(404, "RESOURCE_NOT_FOUND");
  });

  const mock = Object.assign(server, {
    api: { ...CREDENTIALS, url: server.url },
    linkOrigin: server.url,
    objects,
    tokens,
    putCapture: (item: { id: string }) => void objects.set(`/v2/payments/captures/${item.id}`, item),
    putRefund: (item: { id: string }) => void objects.set(`/v2/payments/refunds/${item.id}`, item),
    putDispute: (item: { dispute_id: string }) => void objects.set(`/v1/customer/disputes/${item.dispute_id}`, item),
    /** Adds an event to PayPal's own list, and returns it. */
    emit(event_type: string, resource: object, at = NOW) {
      const event = { id: `WH-${events.length}`, event_type, create_time: toIsoTime(at), resource };
      events.push(event);
      return event;
    },
  });
  return mock;
}
