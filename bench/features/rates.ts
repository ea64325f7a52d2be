// The rate of each feature, measured in sequence on one process and one database.
import assert from "node:assert/strict";
import { createDatabase } from "../harness/database.ts";
import { sendAllRequests } from "../harness/load-generator.ts";
import { buildRequest } from "../harness/raw-http.ts";
import { formatNumber, logProgress } from "../harness/report.ts";
import { getMonotonicMs, withTimeout } from "../harness/time.ts";
import { openBulkConnection } from "../large/bulk-connection.ts";
import type { LibraryTarget } from "../scenarios/scenario.ts";
import { AUTHORIZATION, callApi } from "../targets/paidonce/api.ts";
import { buildOrderRequests } from "../targets/paidonce/serve.ts";
import { type ProviderApi, startProviderApi } from "../workload/provider-api.ts";
import { generateOrders } from "../workload/purchases.ts";
import { type AppClient, SLOW_DELIVERY_MS, startApp } from "./app-client.ts";
import { createSources } from "./sources.ts";

/** Source names by row label, for webhooks that contain the payment. */
const PAYLOAD_SOURCES = {
  PayRequest: "payrequest",
  Stripe: "stripe",
  Paddle: "paddle",
  Adyen: "adyen",
  Redsys: "redsys",
  "Mollie, signed": "mollie",
  UUGate: "uugate",
  custom: "custom",
};
/** The same for webhooks that contain only an id, so that paidonce fetches the payment. */
const FETCH_SOURCES = { "Mercado Pago": "mercadopago", PayPal: "paypal" };
/** paidonce's rate limit for calls to Mollie. The warm-up consumes the initial burst of the same size. */
const MOLLIE_CALLS_PER_SECOND = 25;

interface Feature {
  label: string;
  /** Returns operations per second. */
  measure(count: number): Promise<number>;
  /** Default: `--operations`. */
  count?: number;
  /** Default: a tenth of `count`. */
  warmUpCount?: number;
}

/** Returns operations per second, by row heading. */
export async function measureFeatureRates(
  target: LibraryTarget,
  defaultCount: number,
): Promise<Record<string, number>> {
  await using database = await createDatabase(target.store);
  {
    await using connection = await openBulkConnection(target.store, database.location);
    await connection.execute("CREATE TABLE licences (reference text PRIMARY KEY)");
  }
  await using providerApi = await startProviderApi();
  await using app = await startApp(target.build, database.location, createSources(providerApi.url));

  await measurePayments(app, "payrequest", defaultCount);
  const rates: Record<string, number> = {};
  for (const feature of listFeatures(app, providerApi, defaultCount)) {
    const { label, measure, count = defaultCount, warmUpCount = Math.ceil(count / 10) } = feature;
    if (warmUpCount > 0) await measure(warmUpCount);
    rates[label] = await measure(count);
    logProgress(`${target.label}, ${label}: ${formatNumber(rates[label])} per second`);
  }
  return rates;
}

function listFeatures(app: AppClient, providerApi: ProviderApi, defaultCount: number): Feature[] {
  const quarterCount = Math.ceil(defaultCount / 4);
  const measureSource = (source: string) => (count: number) => measurePayments(app, source, count);
  const measureDestination = (destination: string) => (count: number) =>
    measurePayments(app, "payrequest", count, { destinations: [destination] });
  const measureAcknowledgements = (source: string) => (count: number) =>
    measureRequests(app, app.buildWebhooks(source, app.allocateRange(count)));
  return [
    ...Object.entries(PAYLOAD_SOURCES).map(([name, source]) => ({
      label: `webhook: ${name}`,
      measure: measureSource(source),
    })),
    ...Object.entries(FETCH_SOURCES).map(([name, source]) => ({
      label: `webhook: ${name}, with its fetch`,
      measure: measureSource(source),
      count: quarterCount,
    })),
    {
      label: `webhook: Mollie, classic (fetches limited to ${MOLLIE_CALLS_PER_SECOND} per second)`,
      measure: measureSource("classic"),
      count: 2 * MOLLIE_CALLS_PER_SECOND,
      warmUpCount: MOLLIE_CALLS_PER_SECOND,
    },
    { label: "payments for one offer", measure: (count) => measureOfferPayments(app, count) },
    { label: "credits to one wallet", measure: (count) => measureCredits(app, count) },
    { label: "debits from one wallet, by HTTP", measure: (count) => measureDebits(app, count) },
    { label: "transactional handler, one insert", measure: measureDestination("transactional"), count: quarterCount },
    {
      label: `handler that takes ${SLOW_DELIVERY_MS} ms`,
      measure: measureDestination("slow-handler"),
      count: quarterCount,
      warmUpCount: 0,
    },
    {
      label: `URL that takes ${SLOW_DELIVERY_MS} ms`,
      measure: measureDestination("slow-url"),
      count: Math.ceil(defaultCount / 16),
      warmUpCount: 0,
    },
    {
      label: "registering orders, by library",
      measure: (count) => measureRate(count, () => app.call("registerOrders", app.allocateRange(count))),
    },
    {
      label: "registering orders, by HTTP",
      measure: (count) => measureRequests(app, buildOrderRequests(app.allocateRange(count))),
    },
    {
      label: "sweep: payments recovered and fulfilled",
      measure: (count) => measureSweep(app, providerApi, count),
      warmUpCount: 0,
    },
    // These run last, because their fetches continue in the background.
    { label: "webhook: Mercado Pago, stored only", measure: measureAcknowledgements("mercadopago") },
    { label: "webhook: PayPal, stored only", measure: measureAcknowledgements("paypal"), count: quarterCount },
  ];
}

async function measureRate(count: number, runOperations: () => Promise<unknown>): Promise<number> {
  const startMs = getMonotonicMs();
  await withTimeout(30_000 + count * 50, `A run of ${count} operations`, runOperations());
  return count / ((getMonotonicMs() - startMs) / 1000);
}

const measureRequests = (app: AppClient, requests: Buffer[]): Promise<number> =>
  measureRate(requests.length, () => sendAllRequests(app.port, requests));

const measureFulfilments = (app: AppClient, webhooks: Buffer[]): Promise<number> =>
  measureRate(webhooks.length, async () => {
    await sendAllRequests(app.port, webhooks);
    await app.waitForDeliveries(webhooks.length);
  });

async function measurePayments(app: AppClient, source: string, count: number, terms?: object): Promise<number> {
  const range = app.allocateRange(count);
  const network = source === "uugate" ? { network: "tron" } : {};
  const merchant = app.sources?.[source]?.merchant;
  await app.call("registerOrders", { ...range, terms: { ...terms, ...network }, merchant });
  return measureFulfilments(app, app.buildWebhooks(source, range, network));
}

async function measureOfferPayments(app: AppClient, count: number): Promise<number> {
  const offer = { providerKey: "42", amount: "29.00", currency: "EUR" };
  await callApi(app.port, "PUT", "/v1/offers/licence", { ...offer, source: "payrequest" });
  const webhooks = app.buildWebhooks("payrequest", app.allocateRange(count), { ...offer, reference: undefined });
  return measureFulfilments(app, webhooks);
}

async function getPointsBalance({ port }: AppClient): Promise<number> {
  const { balances } = await callApi<{ balances: { points?: string } }>(port, "GET", "/v1/wallets/hot");
  return Number(balances.points ?? 0);
}

async function measureCredits(app: AppClient, count: number): Promise<number> {
  const range = app.allocateRange(count);
  const initialBalance = await getPointsBalance(app);
  await app.call("registerOrders", { ...range, terms: { credit: { wallet: "hot", amount: "1", unit: "points" } } });
  const rate = await measureRequests(app, app.buildWebhooks("payrequest", range));
  assert.equal(await getPointsBalance(app), initialBalance + count);
  return rate;
}

async function measureDebits(app: AppClient, count: number): Promise<number> {
  const initialBalance = await getPointsBalance(app);
  const body = JSON.stringify({ amount: "1", unit: "points" });
  const requests = generateOrders(app.allocateRange(count)).map(({ reference }) =>
    buildRequest("PUT", `/v1/wallets/hot/debits/${reference}`, AUTHORIZATION, body),
  );
  const rate = await measureRequests(app, requests);
  assert.equal(await getPointsBalance(app), initialBalance - count);
  return rate;
}

async function measureSweep(app: AppClient, providerApi: ProviderApi, count: number): Promise<number> {
  providerApi.mollieRange = app.allocateRange(count);
  await app.call("registerOrders", providerApi.mollieRange);
  return measureRate(count, async () => {
    const { recovered } = await callApi<{ recovered: number }>(app.port, "POST", "/v1/sources/mollie/recover", {});
    assert.equal(recovered, count);
    await app.waitForDeliveries(count);
  });
}
