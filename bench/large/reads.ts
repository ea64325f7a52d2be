// The latency of every read on a populated database. Requests go to the library's `fetch` method, with no socket.
import assert from "node:assert/strict";
import type { PaidOnce } from "../build.ts";
import { getMedian } from "../harness/statistics.ts";
import { measureDurationsMs } from "../harness/time.ts";
import { createInternalApp } from "../internals.ts";
import { API_KEY, AUTHORIZATION, createConfig } from "../targets/paidonce/api.ts";
import { startProviderApi } from "../workload/provider-api.ts";
import { SOURCE } from "../workload/purchases.ts";
import { YEAR_MS } from "./seed.ts";

const DAY_MS = 86_400_000;
/** The values of `?status=` for each list in the API. */
const STATUSES_BY_LIST = {
  payments: ["pending", "failed", "succeeded"],
  orders: ["open", "paid", "fulfilled", "cancelled", "refunded"],
  tasks: ["pending", "running", "done", "unknown", "failed", "cancelled"],
  events: ["received", "processing", "completed", "error"],
  reviews: ["open", "resolved"],
  audit: [],
};

/** Returns milliseconds by row heading: the median of `runs`, for the slowest of the row's requests. */
export async function measureReads(build: string, database: string, runs: number): Promise<Record<string, number>> {
  await using resources = new AsyncDisposableStack();
  const providerApi = resources.use(await startProviderApi());
  const config = createConfig(database, { handler() {} }, { api: { key: "benchmark", url: providerApi.url } });
  const { paidonce, listPeriodicJobs } = await createInternalApp(build, { ...config, log: "silent" });
  resources.defer(() => paidonce.stop());
  providerApi.listPayRequestPayments = (query) => listStoredPayments(paidonce, query);

  const durationsMs: Record<string, number> = {};
  async function measureRow(heading: string, operation: () => unknown, runCount = runs): Promise<void> {
    const medianMs = getMedian(await measureDurationsMs(runCount, operation));
    durationsMs[heading] = Math.max(durationsMs[heading] ?? 0, medianMs);
  }

  const getPage = await signIn(paidonce);
  for (const [heading, paths] of Object.entries(await listRequestPaths(paidonce))) {
    for (const path of paths) await measureRow(heading, () => getPage(path));
  }
  // One run only: PayRequest's rate limit would delay a third sweep by a minute.
  await measureRow("idle sweep (one run)", () => paidonce.sources.recover(SOURCE), 1);
  for (const { name, run } of await listPeriodicJobs()) {
    await measureRow(`periodic job: ${name}`, () => run(new AbortController().signal));
  }
  return durationsMs;
}

/** Returns a function that requests an API or console path, and throws unless the status is 200. */
async function signIn(paidonce: PaidOnce): Promise<(path: string) => Promise<void>> {
  const sendRequest = (path: string, init: RequestInit) => paidonce.fetch(new Request(`http://localhost${path}`, init));
  const session = await sendRequest("/console/sign-in", {
    method: "POST",
    body: new URLSearchParams({ key: API_KEY }),
  });
  const headers = { ...AUTHORIZATION, cookie: session.headers.get("set-cookie")?.split(";")[0] ?? "" };
  return async (path) => {
    let response = await sendRequest(path, { headers });
    // A console search with one result redirects to that purchase.
    const location = response.headers.get("location");
    if (location?.startsWith("purchase")) response = await sendRequest(`/console/${location}`, { headers });
    const text = await response.text();
    if (response.status !== 200) throw new Error(`GET ${path} returned ${response.status}: ${text.slice(0, 300)}`);
  };
}

/** The mock's response to the first sweep, which checks that listed payment ids equal the ids in webhooks. */
async function listStoredPayments(paidonce: PaidOnce, query: URLSearchParams): Promise<object[]> {
  const orderReference = query.get("description");
  if (orderReference === null || query.get("page") !== "1") return [];
  const { payments } = await paidonce.orders.get(orderReference);
  return payments
    .filter(({ status }) => status === "succeeded")
    .map(({ id, amount, currency, reference }) => ({ id, amount, currency, description: reference, status: "paid" }));
}

/** Returns the request paths of each row. They refer to records from the middle of the stored year. */
async function listRequestPaths(paidonce: PaidOnce): Promise<Record<string, string[]>> {
  const midpointMs = Date.now() - YEAR_MS / 2;
  const after = `${midpointMs}-0`;
  const [order] = (await paidonce.orders.list({ limit: 1, status: "fulfilled", after })).data;
  const [review] = (await paidonce.reviews.list({ limit: 1, status: "open", after })).data;
  const [event] = (await paidonce.events.list({ limit: 1, after })).data;
  const [wallet] = (await paidonce.wallets.list({ limit: 1 })).data;
  const payment = order?.payments[0];
  assert(order && payment && review && event && wallet, `Expected an order, review, event and wallet after ${after}.`);
  const { reference } = order;
  const email = payment.customer?.email;
  const oneDay = `from=${new Date(midpointMs).toISOString()}&to=${new Date(midpointMs + DAY_MS).toISOString()}`;
  const eventKey = encodeURIComponent(event.key);
  const lists = Object.entries(STATUSES_BY_LIST);
  function buildListPaths(prefix: string, list: string, statuses: string[]): string[] {
    const firstPages = ["", ...statuses.map((status) => `status=${status}`)].map(
      (query) => `${prefix}/${list}?${query}`,
    );
    return [...firstPages, ...firstPages.map((path) => `${path}&after=${after}`)];
  }

  return {
    ...Object.fromEntries(
      lists.map(([list, statuses]) => [
        `list ${list}: unfiltered, each status, deep page`,
        buildListPaths("/v1", list, statuses),
      ]),
    ),
    "list wallets, entries, offers, sources": ["wallets", `wallets/${wallet.id}/entries`, "offers", "sources"].map(
      (path) => `/v1/${path}`,
    ),
    "get an order, payment, event, review, wallet": [
      `/v1/orders/${reference}`,
      `/v1/payments/${SOURCE}/${payment.id}`,
      `/v1/events/${SOURCE}/${eventKey}`,
      `/v1/reviews/${review.id}`,
      `/v1/wallets/${wallet.id}`,
    ],
    "search by reference, id, e-mail, wallet, review": [reference, payment.id, email, wallet.id, review.id].map(
      (text) => `/v1/search?text=${text}`,
    ),
    "search, no match": ["/v1/search?text=ord-unknown"],
    why: [reference, payment.id].map((text) => `/v1/why/${text}?ask=false`),
    "why, no match": ["/v1/why/ord-unknown?ask=false"],
    status: ["/v1/status"],
    "reconcile one day": [`/v1/reconciliation?${oneDay}`],
    "/metrics": ["/metrics"],
    "console: overview": ["24h", "7d", "30d"].map((range) => `/console/overview?range=${range}`),
    "console: lists": [
      ...lists.flatMap(([list, statuses]) => buildListPaths("/console", list, statuses)),
      ...["wallets", "rejections"].map((page) => `/console/${page}`),
    ],
    "console: search": [reference, email, "ord-unknown"].map((text) => `/console/search?q=${text}`),
    "console: purchase, event, wallet, enter": [
      `/console/purchase?id=${reference}`,
      `/console/event?source=${SOURCE}&key=${eventKey}`,
      `/console/wallet?id=${wallet.id}`,
      "/console/enter",
    ],
    "console: review, resolve": [`/console/review?id=${review.id}`, `/console/resolve?id=${review.id}&action=dismiss`],
    "console: reconciliation, figure": [
      "/console/reconciliation",
      ...["received", "paidNotDelivered"].map((category) => `/console/figure?of=${category}&${oneDay}`),
    ],
  };
}
