// The configuration and the external services of the recorded databases. The recorder and the tests share them.
import { createHmac } from "node:crypto";
import { createManualClock } from "./clock.ts";
import { type MockResponse, startMockServer } from "./mock-server.ts";

const API_KEY = "compatibility-admin-key";
const STRIPE_SECRET = "whsec_compatibility";
const GATEWAY_SECRET = "compatibility-gateway-secret";
export const SIGNING_SECRET = `whsec_${Buffer.from("compatibility-signing-secret").toString("base64")}`;
const MOLLIE_PAGE_SIZE = 1;

export interface Webhook {
  source: string;
  body: string;
}

/** The payments that the provider APIs return, newest first. */
export interface ProviderData {
  mollie: { id: string }[];
  gateway: { id: string; reference?: string }[];
}

function createOptions(origin: string) {
  const createDestination = (name: string, options = {}) => ({
    url: `${origin}/deliver/${name}`,
    secret: SIGNING_SECRET,
    ...options,
  });
  const fields = ["id", "status", "amount", "currency", "network", "reference", "providerKey", "paidAt", "txHash"];
  return {
    log: "silent",
    keepBodies: "7d",
    apiKeys: { ops: { key: API_KEY } },
    sources: {
      cards: { provider: "stripe", secrets: [STRIPE_SECRET] },
      mollie: { provider: "mollie", api: { key: "live_compatibility", url: `${origin}/mollie` } },
      gateway: {
        provider: "custom",
        merchant: "north",
        secrets: [GATEWAY_SECRET],
        signature: { header: "X-Signature" },
        fields: Object.fromEntries(fields.map((field) => [field, field])),
        amountUnit: "major",
        paidStatuses: ["paid"],
        unpaidStatuses: ["confirming"],
        lookup: { url: `${origin}/lookup`, secret: SIGNING_SECRET },
      },
    },
    destinations: {
      default: createDestination("default", {
        guarantee: "idempotent",
        types: ["order.paid", "order.refunded", "order.disputed"],
      }),
      manual: createDestination("manual"),
      verified: createDestination("verified", { guarantee: "verify", verifyUrl: `${origin}/verify` }),
      pager: createDestination("pager", { guarantee: "idempotent", types: ["alert", "event.other"] }),
    },
    offers: { "pro-licence": { source: "cards", providerKey: "plink_pro", amount: "29.00", currency: "EUR" } },
    findOrder: { url: `${origin}/find-order`, secret: SIGNING_SECRET },
  };
}

function respondAsMollie(url: URL, payments: ProviderData["mollie"]): MockResponse {
  const [resource, id] = url.pathname.split("/").slice(3);
  if (id) {
    const payment = payments.find((candidate) => candidate.id === id);
    return { status: payment ? 200 : 404, body: payment };
  }
  const items = resource === "payments" ? payments : [];
  const start = Math.max(0, items.map((item) => item.id).indexOf(url.searchParams.get("from")));
  const next = items[start + MOLLIE_PAGE_SIZE];
  const _links = { next: next ? { href: `${url.origin}${url.pathname}?from=${next.id}` } : null };
  return { body: { _embedded: { [resource]: items.slice(start, start + MOLLIE_PAGE_SIZE) }, _links } };
}

function createWebhookHeaders({ source, body }: Webhook, now: number): Record<string, string> {
  const computeHmac = (secret: string, text: string) => createHmac("sha256", secret).update(text).digest("hex");
  const timestamp = Math.floor(now / 1000);
  if (source === "gateway") return { "x-signature": computeHmac(GATEWAY_SECRET, body) };
  if (source === "mollie") return { "content-type": "application/x-www-form-urlencoded" };
  return { "stripe-signature": `t=${timestamp},v1=${computeHmac(STRIPE_SECRET, `${timestamp}.${body}`)}` };
}

/** Creates a paidonce instance without workers, and one loopback mock for its providers and destinations. */
export async function startDeployment(createPaidOnce, options: object, now: string, providerData: ProviderData) {
  const clock = createManualClock(now);
  const deliveries = [];
  const requestUrls: string[] = [];
  /** A request whose URL or body contains a key receives that key's response instead of the normal one. */
  const overrides = new Map<string, () => MockResponse | Promise<MockResponse>>();

  const server = await startMockServer((url, body, headers) => {
    const [, route, destination] = url.pathname.split("/");
    const json = body ? JSON.parse(body) : undefined;
    requestUrls.push(url.pathname + url.search);
    if (route === "deliver") deliveries.push({ key: headers["webhook-id"], destination, body: json });
    const override = [...overrides].find(([text]) => `${url}\n${body}`.includes(text));
    if (override && json?.type !== "alert") return override[1]();
    if (route === "deliver") return { body: { result: "LIC-1" } };
    if (route === "verify") return { body: { done: false } };
    if (route === "mollie") return respondAsMollie(url, providerData.mollie);
    if (route === "lookup") {
      const isMatch = ({ id, reference }) => json.since || id === json.id || reference === (json.reference ?? false);
      return { body: providerData.gateway.filter(isMatch) };
    }
    const order = { reference: json.reference, terms: { amount: "19.90", currency: "EUR" } };
    return { body: json.reference?.startsWith("cart-") ? order : null };
  });
  const paidonce = createPaidOnce({ ...createOptions(server.origin), ...options, clock });
  const sendRequest = (path: string, init: RequestInit) => paidonce.fetch(new Request(server.origin + path, init));

  return {
    paidonce,
    clock,
    deliveries,
    requestUrls,
    overrides,
    providerData,
    /** Signs `webhook` at the clock's time, posts it, and returns the response status. */
    async postWebhook(webhook: Webhook, headers = createWebhookHeaders(webhook, clock.now())): Promise<number> {
      return (await sendRequest(`/webhooks/${webhook.source}`, { method: "POST", headers, body: webhook.body })).status;
    },
    /** Returns the status and body of an API response. JSON numbers that a double cannot hold become strings. */
    async getResponse(path: string) {
      const response = await sendRequest(path, { headers: { authorization: `Bearer ${API_KEY}` } });
      const body = JSON.parse(await response.text(), (_key, value, context) =>
        typeof value === "number" && String(value) !== context.source ? `number ${context.source}` : value,
      );
      return { status: response.status, body };
    },
    /** Advances the clock by `durationMs`, then runs the due work until its follow-up work is done too. */
    async runDueAfter(durationMs: number) {
      clock.advance(durationMs);
      for (let round = 0; round < 2; round++) await paidonce.runDue();
    },
    async [Symbol.asyncDispose]() {
      server.close();
      await paidonce.stop();
    },
  };
}

export type Deployment = Awaited<ReturnType<typeof startDeployment>>;
