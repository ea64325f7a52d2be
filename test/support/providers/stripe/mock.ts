import type { IncomingHttpHeaders } from "node:http";
import { type MockApi, type MockResponse, startMockApi } from "../../mock-server.js";
import type { Purchase } from "./objects.js";

const API_KEY = "rk_live_mock";

const LISTS: Record<string, string> = {
  events: "event",
  "checkout/sessions": "checkout.session",
  payment_intents: "payment_intent",
  charges: "charge",
  invoices: "invoice",
  invoice_payments: "invoice_payment",
  refunds: "refund",
  disputes: "dispute",
};
const FILTERS = ["status", "payment_intent", "subscription", "invoice", "charge"];
const EVENTS_KEPT_SECONDS = 30 * 86_400;

// biome-ignore lint/suspicious/noExplicitAny: rows of every kind are filtered and expanded by field name
type Row = { id: string; object: string; created: number } & Record<string, any>;

export interface StripeMock extends MockApi {
  /** A source's `api` option. */
  api: { key: string; url: string };
  /** Adds a purchase, replacing objects of the same id. `account` puts it on a connected account. */
  add(purchase: Partial<Purchase>, account?: string): void;
  /** Pages never hold more rows than this, whatever the `limit`. */
  pageSize: number;
  ignoreFilters: boolean;
}

export function createErrorReply(status: number, code?: string, headers?: Record<string, string>): MockResponse {
  const type = status >= 500 ? "api_error" : "invalid_request_error";
  return { status, headers, body: { error: { type, code: code ?? null, message: "Made up." } } };
}

export const THROTTLED = createErrorReply(429, "rate_limit", { "stripe-rate-limited-reason": "endpoint-rate" });

/** Stripe's read API on loopback. `now` decides which events are past their 30 days. */
export async function startStripeMock(now: () => number = () => 0): Promise<StripeMock> {
  const accounts = new Map<string, Map<string, Row>>();

  function listRows(rows: Map<string, Row>, kind: string, url: URL): MockResponse {
    const query = url.searchParams;
    const types = query.getAll("types[]");
    const limit = Number(query.get("limit") ?? 10);
    if (types.length > 20 || (types.length > 0 && query.has("type")) || !(limit >= 1 && limit <= 100))
      return createErrorReply(400);
    const intent = query.get("payment[payment_intent]");
    const matchesFilters = (row: Row): boolean =>
      row.created >= Number(query.get("created[gte]") ?? 0) &&
      row.created <= Number(query.get("created[lte]") ?? Infinity) &&
      (types.length === 0 || types.includes(row.type)) &&
      (!intent || row.payment.payment_intent === intent) &&
      FILTERS.every((name) => !query.has(name) || row[name] === query.get(name));
    const all = [...rows.values()]
      .filter((row) => row.object === kind && (kind !== "event" || row.created >= now() / 1000 - EVENTS_KEPT_SECONDS))
      .filter((row) => mock.ignoreFilters || matchesFilters(row))
      .reverse()
      .sort((a, b) => b.created - a.created);
    const start = all.findIndex(({ id }) => id === query.get("starting_after")) + 1;
    if (query.has("starting_after") && start === 0) return createErrorReply(400, "resource_missing");
    const end = start + Math.min(limit, mock.pageSize);
    const expand = query.getAll("expand[]").map((path) => path.replace(/^data\./, ""));
    const data = all.slice(start, end).map((row) => expandRow(rows, row, expand));
    return { status: 200, body: { object: "list", url: url.pathname, has_more: end < all.length, data } };
  }

  function handleRequest(url: URL, headers: IncomingHttpHeaders): MockResponse {
    if (headers.authorization !== `Bearer ${mock.api.key}`) return createErrorReply(401);
    const rows = accounts.get(String(headers["stripe-account"] ?? "")) ?? new Map<string, Row>();
    const [, name = "", id] = /^\/v1\/((?:checkout\/)?\w+)(?:\/(\w+))?$/.exec(url.pathname) ?? [];
    const kind = LISTS[name];
    if (kind && !id) return listRows(rows, kind, url);
    const row = rows.get(id ?? "");
    if (!row || row.object !== kind) return createErrorReply(404, "resource_missing");
    return { status: 200, body: expandRow(rows, row, url.searchParams.getAll("expand[]")) };
  }

  const server = await startMockApi(({ url, headers }) => handleRequest(url, headers));
  const mock: StripeMock = Object.assign(server, {
    api: { key: API_KEY, url: server.url },
    pageSize: 100,
    ignoreFilters: false,
    add({ objects = [], events = [] }: Partial<Purchase>, account = "") {
      const rows = accounts.get(account) ?? new Map<string, Row>();
      accounts.set(account, rows);
      for (const object of objects) rows.set(object.id, object);
      // A connected account's own list need not name it.
      for (const { account: _, ...event } of events) rows.set(event.id, event);
    },
  });
  return mock;
}

function expandRow(rows: Map<string, Row>, row: Row, paths: string[]): Row {
  const copy: Row = { ...row, line_items: paths.includes("line_items") ? row.line_items : undefined };
  for (const path of paths) {
    const [field = "", ...rest] = path.split(".");
    const target = rows.get(row[field]);
    if (target) copy[field] = expandRow(rows, target, rest.length > 0 ? [rest.join(".")] : []);
  }
  return copy;
}
