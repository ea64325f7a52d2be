// The destination, run as a separate process. It counts effects by payment id. Only `/idempotent` deduplicates by key.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listenOnLoopback } from "../../bench/harness/raw-http.ts";

/** The delay between an effect and its response, which gives faults a window. */
const MAX_RESPONSE_DELAY_MS = 6;
const effectCounts = {};
const appliedKeys = new Set();
let recheckCount = 0;

async function handleRequest(request) {
  if (request.url === "/effects") return { effectCounts, recheckCount };
  const body = await json(request);
  if (request.url === "/verification") {
    recheckCount++;
    return { done: appliedKeys.has(body.key) };
  }
  const key = request.headers["idempotency-key"];
  const { id } = body.data.payment;
  if (request.url === "/idempotent" && appliedKeys.has(key)) recheckCount++;
  else effectCounts[id] = (effectCounts[id] ?? 0) + 1;
  appliedKeys.add(key);
  await sleep(Math.random() * MAX_RESPONSE_DELAY_MS);
  return {};
}

const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) =>
  handleRequest(request).then(
    (body) => response.end(JSON.stringify(body)),
    () => response.destroy(),
  ),
);
console.log(`listening on http://127.0.0.1:${await listenOnLoopback(server)}`);
