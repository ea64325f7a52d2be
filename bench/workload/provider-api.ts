// A mock, on loopback, of the provider endpoints that the benchmark calls. Each payment is derived from its id.
import { createServer } from "node:http";
import { listenOnLoopback } from "../harness/raw-http.ts";
import { generateOrder, getPaymentId, getPurchaseIndex, type PurchaseRange } from "./purchases.ts";

export const ACCOUNT = "12345";

/** Every list endpoint returns an empty list, unless one of these properties is set. */
export interface ProviderApi extends AsyncDisposable {
  url: string;
  /** The purchases in Mollie's payment list. */
  mollieRange: PurchaseRange;
  listPayRequestPayments(query: URLSearchParams): Promise<object[]>;
}

type Route = [pattern: RegExp, handler: (pathParameter: string, url: URL) => unknown];

function buildMolliePayment(id: string): object {
  const { reference, amount, currency } = generateOrder(getPurchaseIndex(id));
  const now = new Date().toISOString();
  const state = { mode: "live", status: "paid", createdAt: now, paidAt: now };
  return { id: `tr_${id}`, ...state, amount: { currency, value: amount }, metadata: { reference } };
}

function buildMercadoPagoPayment(id: string): object {
  const { reference, amount, currency } = generateOrder(getPurchaseIndex(id));
  const state = { status: "approved", live_mode: true, collector_id: ACCOUNT };
  return { id, ...state, external_reference: reference, transaction_amount: Number(amount), currency_id: currency };
}

function buildPayPalCapture(id: string): object {
  const { reference, amount, currency } = generateOrder(getPurchaseIndex(id));
  const state = { status: "COMPLETED", payee: { merchant_id: ACCOUNT } };
  return { id, ...state, custom_id: reference, amount: { currency_code: currency, value: amount } };
}

function buildMolliePage({ from, count }: PurchaseRange, url: URL): object {
  const offset = Number(url.searchParams.get("from"));
  const length = Math.min(Number(url.searchParams.get("limit")), count - offset);
  const payments = Array.from({ length }, (_, index) => buildMolliePayment(getPaymentId(from + offset + index)));
  url.searchParams.set("from", String(offset + length));
  return { _embedded: { payments }, _links: { next: offset + length < count ? { href: url.href } : null } };
}

export async function startProviderApi(): Promise<ProviderApi> {
  const routes: Route[] = [
    [/^\/v2\/payments\/tr_(\d+)$/, buildMolliePayment],
    [/^\/v2\/payments$/, (_, url) => buildMolliePage(api.mollieRange, url)],
    [/^\/v2\/(refunds|chargebacks)$/, (name) => ({ _embedded: { [name]: [] }, _links: {} })],
    [/^\/v1\/payments\/(\d+)$/, buildMercadoPagoPayment],
    [/^\/v1\/payments\/search$/, () => ({ paging: { total: 0 }, results: [] })],
    [/^\/v2\/payments\/captures\/(\d+)$/, buildPayPalCapture],
    [/^\/v1\/oauth2\/token$/, () => ({ access_token: "benchmark", expires_in: 3600 })],
    [/^\/v1\/notifications\/webhooks-events$/, () => ({ events: [] })],
    [/^\/payments$/, async (_, url) => ({ success: true, data: await api.listPayRequestPayments(url.searchParams) })],
  ];
  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "/", api.url);
    const [pattern, handler] = routes.find(([candidate]) => candidate.test(url.pathname)) ?? [];
    response.writeHead(handler ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(handler ? await handler(pattern?.exec(url.pathname)?.[1] ?? "", url) : {}));
  });
  const api: ProviderApi = {
    url: `http://127.0.0.1:${await listenOnLoopback(server)}`,
    mollieRange: { from: 0, count: 0 },
    listPayRequestPayments: async () => [],
    [Symbol.asyncDispose]() {
      server.closeAllConnections();
      return server[Symbol.asyncDispose]();
    },
  };
  return api;
}
