import { type MockResponse, startMockApi } from "../../mock-server.js";

export const API_KEY = "pdl_mock_apikey";

interface Entity {
  id: string;
  status: string;
  updated_at: string;
  transaction_id?: string;
}

export function createErrorReply(status: number, code: string, headers?: Record<string, string>): MockResponse {
  const type = status >= 500 ? "api_error" : "request_error";
  return { status, headers, body: { error: { type, code, detail: code } } };
}

/** Paddle Billing's transactions and adjustments, on loopback. */
export async function startPaddleMock() {
  const transactions = new Map<string, Entity>();
  const adjustments = new Map<string, Entity>();
  const server = await startMockApi(({ url, headers }) => {
    if (/^bearer (.+)$/i.exec(headers.authorization ?? "")?.[1] !== API_KEY)
      return createErrorReply(403, "invalid_token");
    if (url.pathname === "/transactions") return listEntities(url, transactions, { usual: 30, most: 30 });
    if (url.pathname === "/adjustments") return listEntities(url, adjustments, { usual: 10, most: 50 });
    const data = transactions.get(url.pathname.replace("/transactions/", ""));
    return data ? { status: 200, body: { data, meta: {} } } : createErrorReply(404, "not_found");
  });
  return Object.assign(server, { transactions, adjustments });
}

function listEntities(url: URL, entities: Map<string, Entity>, size: { usual: number; most: number }): MockResponse {
  const { after, order_by = "id[DESC]", per_page = size.usual, ...filters } = Object.fromEntries(url.searchParams);
  const known = ["status", url.pathname === "/transactions" ? "updated_at[GTE]" : "transaction_id"];
  if (Object.keys(filters).some((name) => !known.includes(name)) || !/^id\[(ASC|DESC)\]$/.test(order_by))
    return createErrorReply(400, "bad_request");
  const direction = order_by === "id[ASC]" ? 1 : -1;
  const compareIds = (a: string, b: string) => a.localeCompare(b) * direction;
  const { "updated_at[GTE]": since, status, transaction_id } = filters;
  const rest = [...entities.values()]
    .filter((entity) => !since || Date.parse(entity.updated_at) >= Date.parse(since))
    .filter((entity) => !status || status.split(",").includes(entity.status))
    .filter((entity) => !transaction_id || transaction_id.split(",").includes(entity.transaction_id as string))
    .filter((entity) => !after || compareIds(entity.id, after) > 0)
    .sort((a, b) => compareIds(a.id, b.id));
  const data = rest.slice(0, Math.min(Number(per_page), size.most));
  // As at Paddle, the last page has a `next` too.
  const next = new URL(url);
  next.searchParams.set("after", data.at(-1)?.id ?? "");
  const pagination = { per_page: Number(per_page), next: next.href, has_more: rest.length > data.length };
  return { status: 200, body: { data, meta: { pagination } } };
}
