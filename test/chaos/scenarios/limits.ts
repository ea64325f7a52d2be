import { readFileSync, statSync } from "node:fs";
import { buildRequest } from "../../../bench/harness/raw-http.ts";
import { createKeepAliveClient } from "../keep-alive-client.ts";
import { buildWebhookRequest, getPurchaseKind } from "../purchases.ts";
import { startTcpProxy } from "../tcp-proxy.ts";

const MAX_MEMORY_MIB = 768;
/** The shortest webhook timeout among the providers. */
const PROVIDER_TIMEOUT_MS = 5000;
const MAX_REJECTION_LATENCY_MS = 2000;
const FORGER_COUNT = 512;
const CONNECT_BATCH_SIZE = 500;

const readPeakMemoryMiB = ({ pid }) =>
  Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024);
const getQuantile = (values, quantile) =>
  Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length * quantile)] ?? 0);
const formatLatencies = (latenciesMs) => `${getQuantile(latenciesMs, 0.5)} and ${getQuantile(latenciesMs, 0.99)} ms`;
const createClients = (count) => Array.from({ length: count }, createKeepAliveClient);

/** Each client sends its next request as soon as it has a response. Returns the latencies by status. */
async function runClosedLoopLoad(clients, durationMs, sendRequest) {
  const latenciesMs = { 0: [], 200: [], 401: [], 503: [] };
  const endAt = performance.now() + durationMs;
  async function runClient(client) {
    do {
      const sentAt = performance.now();
      const { status } = await sendRequest(client);
      latenciesMs[status]?.push(performance.now() - sentAt);
    } while (performance.now() < endAt);
    client.close();
  }
  await Promise.all(clients.map(runClient));
  return latenciesMs;
}

/** Opens the connections before the load begins, as a load balancer would. */
async function createConnectedClients(count, port) {
  const clients = createClients(count);
  const request = buildRequest("GET", "/webhooks/shop", {}, "");
  for (let start = 0; start < count; start += CONNECT_BATCH_SIZE) {
    const batch = clients.slice(start, start + CONNECT_BATCH_SIZE);
    await Promise.all(batch.map((client) => client.sendRequest(port, request)));
  }
  return clients;
}

async function sendPaymentOnce({ provider }, client) {
  let id = provider.allocateId();
  while (getPurchaseKind(id) === "registered") id = provider.allocateId();
  const response = await provider.sendRequest(client, buildWebhookRequest(id));
  if (response.status === 200) provider.acknowledgedIds.add(id);
  if (response.status === 503 && !/retry-after/i.test(response.head)) throw new Error("A 503 had no Retry-After.");
  return response;
}

/**
 * Far more clients than the server can handle. A load generator on the same machine cannot offer ten times the
 * throughput of a healthy database, so latency is added to the PostgreSQL connection. SQLite gets only the clients.
 */
export async function overloadServer(environment) {
  const { check, pickSize, resources } = environment;
  const proxy =
    environment.store === "postgres"
      ? resources.use(await startTcpProxy((await environment.startPostgres()).port))
      : undefined;
  await environment.start({ database: proxy?.url });
  const [{ server, port }] = environment.replicas;
  const sendPayment = (client) => sendPaymentOnce(environment, client);
  await runClosedLoopLoad(createClients(64), 500, sendPayment);
  const clients = await createConnectedClients(pickSize({ full: 9500, short: 6000 }), port);
  if (proxy) proxy.delayMs = 150;
  const durationMs = pickSize({ full: 15_000, short: 4000 });
  const { 200: stored, 503: rejected, 0: timedOut } = await runClosedLoopLoad(clients, durationMs, sendPayment);
  if (proxy) proxy.delayMs = 0;
  const loadRatio = (stored.length + rejected.length + timedOut.length) / stored.length;
  const recovery = await runClosedLoopLoad(createClients(8), 500, sendPayment);
  const peakMemoryMiB = readPeakMemoryMiB(server);

  environment.notes.push(
    `${clients.length} clients offered ${loadRatio.toFixed(1)} × what was stored; ${timedOut.length} without a response; peak memory ${peakMemoryMiB} MiB`,
    `median and 99th percentile: 503 ${formatLatencies(rejected)}; 200 ${formatLatencies(stored)}; 200 afterwards ${formatLatencies(recovery[200])}`,
  );
  const minLoadRatio = proxy ? pickSize({ full: 10, short: 2 }) : 1;
  check(loadRatio >= minLoadRatio, `The load ratio was below ${minLoadRatio}, so the scenario is inconclusive.`);
  // The median, because the few requests that are admitted and later shed get their 503 only after seconds.
  check(
    getQuantile(rejected, 0.5) < MAX_REJECTION_LATENCY_MS,
    `The median 503 took over ${MAX_REJECTION_LATENCY_MS} ms.`,
  );
  check(timedOut.length === 0, `${timedOut.length} requests got no response.`);
  check(peakMemoryMiB < MAX_MEMORY_MIB, `Peak memory exceeded ${MAX_MEMORY_MIB} MiB.`);
  check(recovery[503].length + recovery[0].length === 0, "Requests still failed after the load ended.");
}

async function getDatabaseBytes({ store, databaseOptions: { database }, runSql }) {
  if (store === "sqlite") return statSync(database).size + statSync(`${database}-wal`).size;
  return Number((await runSql("SELECT pg_database_size(current_database()) AS bytes"))[0].bytes);
}

/** Invalid signatures at the maximum rate: first alone, to measure disk and log growth, then with valid webhooks. */
export async function floodWithForgeries(environment) {
  const { check } = environment;
  environment.allowsDoubt = false;
  await environment.start();
  const [{ server, port }] = environment.replicas;
  const durationMs = environment.pickSize({ full: 6000, short: 1000 });
  let forgeryCount = 0;
  const sendForgery = (client) => client.sendRequest(port, buildWebhookRequest(++forgeryCount, "wrong secret"));
  const runFlood = () => runClosedLoopLoad(createClients(FORGER_COUNT), durationMs, sendForgery);

  const initialDiskBytes = await getDatabaseBytes(environment);
  const initialLogBytes = server.outputBytes;
  const isolatedFlood = await runFlood();
  const diskGrowthBytes = (await getDatabaseBytes(environment)) - initialDiskBytes;
  const logGrowthBytes = server.outputBytes - initialLogBytes;
  // Providers open a new connection for each webhook.
  const sendPayment = (client) => sendPaymentOnce(environment, client).finally(client.close);
  const [mixedFlood, valid] = await Promise.all([
    runFlood(),
    runClosedLoopLoad(createClients(32), durationMs, sendPayment),
  ]);
  const validP99Ms = getQuantile(valid[200], 0.99);

  environment.notes.push(
    `${isolatedFlood[401].length} forgeries grew the database by ${diskGrowthBytes} bytes and the log by ${logGrowthBytes}`,
    `during ${mixedFlood[401].length} more, 99 % of valid webhooks were stored within ${validP99Ms} ms`,
  );
  check(isolatedFlood[401].length + mixedFlood[401].length === forgeryCount, "A forgery did not get status 401.");
  check(diskGrowthBytes < 256 * 1024 && logGrowthBytes < 2048, "The database grew by 256 KiB or the log by 2 KiB.");
  check(
    valid[0].length + valid[503].length === 0 && validP99Ms <= PROVIDER_TIMEOUT_MS,
    `Valid webhooks failed or took over ${PROVIDER_TIMEOUT_MS} ms.`,
  );
}
