import type { Deployment } from "../support/deployment.ts";

const LISTS = ["orders", "offers", "payments", "events", "tasks", "reviews", "audit", "wallets", "sources"];
const EXPLAINED_ORDERS = /^ord-(underpaid|erased|credit|refunded|pending|unknown|running|swept)$|'/;

/** Returns, by path, the response of every list, and of one lookup for each status of each kind of record. */
export async function recordResponses({ getResponse }: Deployment) {
  const responses = {};
  for (const merchant of ["default", "north"]) {
    async function recordPath(segments: string[], query = {}) {
      const path = `/v1/${segments.map(encodeURIComponent).join("/")}?${new URLSearchParams({ merchant, ...query })}`;
      responses[path] = await getResponse(path);
      return responses[path].body;
    }
    const lists = {};
    for (const name of LISTS) lists[name] = (await recordPath([name])).data;
    const sampleByStatus = (name: string) => new Map(lists[name].map((item) => [item.status, item])).values();

    for (const name of ["orders", "payments", "events", "tasks", "reviews"])
      for (const { status } of sampleByStatus(name)) {
        const { next } = await recordPath([name], { status, limit: 1 });
        if (next) await recordPath([name], { status, limit: 1, after: next });
      }
    for (const { reference } of sampleByStatus("orders")) await recordPath(["orders", reference]);
    for (const { source, id, aliases } of sampleByStatus("payments"))
      await recordPath(["payments", source, aliases[0] ?? id]);
    for (const { id } of sampleByStatus("reviews")) await recordPath(["reviews", id]);
    for (const { id } of lists.offers) await recordPath(["offers", id]);
    for (const { source, key } of lists.events) await recordPath(["events", source, key]);
    for (const { id } of lists.wallets)
      for (const suffix of [[], ["entries"]]) await recordPath(["wallets", id, ...suffix]);
    for (const { reference } of lists.orders)
      if (EXPLAINED_ORDERS.test(reference)) await recordPath(["why", reference]);
    for (const text of ["zoë@example.org", "erased@example.org", "0x3"]) await recordPath(["search"], { text: text });
    for (const segments of [["status"], ["reconciliation"], ["reconciliation", "held"], ["orders", "missing"]])
      await recordPath(segments);
  }
  return responses;
}
