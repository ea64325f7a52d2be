import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Options } from "../config/options.js";
import { PaidOnceError } from "../util/errors.js";
import { type SimulatedProvider, startPayRequest, startUuGate } from "./providers.js";
import { createPurchase } from "./purchases.js";
import { type Shop, startShop } from "./shop.js";

const STEP_INTERVAL_MS = 400;
/** PayRequest's rate limit can make a sweep of a long list take minutes. */
const DELIVERY_TIMEOUT_MS = 180_000;

/** Counted by the simulated shop and providers, independently of paidonce. */
export interface DemoCounts {
  webhooksSent: number;
  webhooksDropped: number;
  purchases: number;
  /** Purchases that were underpaid or had a wrong reference, and so are held for review. */
  misfits: number;
  deliveries: number;
  duplicatesDelivered: number;
}

/** Simulates a shop, its providers and its buyers. They access paidonce only over HTTP. */
export class DemoSimulation {
  readonly consoleKey = randomBytes(16).toString("hex");
  private readonly shopKey = randomBytes(16).toString("hex");
  private readonly counts = { webhooksSent: 0, webhooksDropped: 0, purchases: 0, misfits: 0 };
  private readonly expectedReferences: string[] = [];

  private constructor(
    private readonly shop: Shop,
    private readonly providers: readonly SimulatedProvider[],
  ) {}

  static async start(): Promise<DemoSimulation> {
    return new DemoSimulation(await startShop(), [await startPayRequest(), await startUuGate()]);
  }

  get options(): Omit<Options, "database"> {
    return {
      sources: Object.fromEntries(this.providers.map(({ name, source }) => [name, source])),
      destinations: { default: { url: this.shop.url, secret: this.shop.secret } },
      apiKeys: { demo: { key: this.consoleKey }, shop: { key: this.shopKey, role: "app" } },
    };
  }

  getCounts(): DemoCounts {
    const { deliveryCounts } = this.shop;
    const deliveries = [...deliveryCounts.values()].reduce((sum, count) => sum + count, 0);
    return { ...this.counts, deliveries, duplicatesDelivered: deliveries - deliveryCounts.size };
  }

  /** Resolves when each purchase that matches its order has been delivered, or when `signal` aborts. */
  async runPurchases(
    url: string,
    { purchases, rate }: { purchases: number; rate: number },
    signal: AbortSignal,
  ): Promise<void> {
    const errors: unknown[] = [];
    const isRunning = (): boolean => !signal.aborted && errors.length === 0;
    const pendingPurchases: Promise<unknown>[] = [];
    for (let index = 0; index < purchases && isRunning(); index++) {
      pendingPurchases.push(this.runPurchase(url, index).catch((error: unknown) => errors.push(error)));
      await sleep(1000 / rate);
    }
    await Promise.all(pendingPurchases);
    if (errors.length > 0) throw errors[0];
    const countUndelivered = (): number =>
      this.expectedReferences.filter((reference) => !this.shop.deliveryCounts.has(reference)).length;
    for (const deadline = Date.now() + DELIVERY_TIMEOUT_MS; isRunning() && countUndelivered() > 0; await sleep(100)) {
      if (Date.now() <= deadline) continue;
      const message = `${countUndelivered()} paid orders were not delivered within ${DELIVERY_TIMEOUT_MS / 1000} s.`;
      throw new PaidOnceError("unavailable", message);
    }
  }

  close(): void {
    for (const server of [this.shop, ...this.providers]) server.close();
  }

  private async runPurchase(url: string, purchaseIndex: number): Promise<void> {
    const provider = this.providers[purchaseIndex % this.providers.length] as SimulatedProvider;
    const { reference, terms, payment, matchesOrder, steps } = createPurchase(purchaseIndex, provider);
    const headers = { authorization: `Bearer ${this.shopKey}`, "content-type": "application/json" };
    const body = JSON.stringify(terms);
    await sendRequest(new Request(`${url}/v1/orders/${reference}`, { method: "PUT", headers, body }));
    provider.addPayment(provider.sign(payment));
    this.counts.purchases++;
    if (matchesOrder) this.expectedReferences.push(reference);
    else this.counts.misfits++;
    if (steps.length === 0) this.counts.webhooksDropped++;
    for (const [index, step] of steps.entries()) {
      if (index > 0) await sleep(STEP_INTERVAL_MS);
      const webhooks = step.map((status) => provider.sign({ ...payment, status }));
      this.counts.webhooksSent += webhooks.length;
      await Promise.all(webhooks.map((webhook) => sendRequest(webhook.toRequest(`${url}/webhooks/${provider.name}`))));
    }
  }
}

async function sendRequest(request: Request): Promise<void> {
  const response = await fetch(request);
  const body = await response.text();
  if (!response.ok) throw new Error(`${request.method} ${request.url} failed with status ${response.status}: ${body}`);
}
