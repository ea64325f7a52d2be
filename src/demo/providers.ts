import { randomBytes } from "node:crypto";
import type { SourceOptions } from "../config/sources.js";
import { createAdapter, type MadeUpPayment, type SignedWebhook, signWithAdapter } from "../testing/signer.js";
import { parseJson } from "../util/json.js";
import { type LoopbackServer, startLoopbackServer } from "./loopback-server.js";

const RECOVER_EVERY = "3s";

/** Signs webhooks in a provider's format, and serves its payment list on loopback. */
export interface SimulatedProvider extends LoopbackServer {
  /** The source's name. */
  name: string;
  source: SourceOptions;
  currency: string;
  network?: string;
  sign(payment: MadeUpPayment): SignedWebhook;
  /** Adds the payment of `webhook` to the list that the API returns. */
  addPayment(webhook: SignedWebhook): void;
}

function createSimulatedSource(source: SourceOptions): Pick<SimulatedProvider, "source" | "sign"> {
  const secrets = [randomBytes(24).toString("hex")];
  const options: SourceOptions = { secrets, mode: "test", recoverEvery: RECOVER_EVERY, ...source };
  const adapter = createAdapter(options);
  return { source: options, sign: (payment) => signWithAdapter(adapter, payment, Date.now()) };
}

type Row = { description: string; status?: string };

export async function startPayRequest(): Promise<SimulatedProvider> {
  const rows: Row[] = [];
  const server = await startLoopbackServer(({ url = "" }) => {
    const query = new URLSearchParams(url.split("?")[1]);
    const matches = rows.filter((row) => row.description.includes(query.get("description") ?? ""));
    const [page, pageSize] = [Number(query.get("page")), Number(query.get("per_page"))];
    const data = matches.slice((page - 1) * pageSize, page * pageSize);
    return { success: true, data: { data, current_page: page, last_page: Math.ceil(matches.length / pageSize) || 1 } };
  });
  return {
    ...server,
    ...createSimulatedSource({ provider: "payrequest", api: { key: "demo", url: server.url } }),
    name: "links",
    currency: "EUR",
    addPayment: ({ body }) => void rows.push({ ...(parseJson(body) as { data: Row }).data, status: "paid" }),
  };
}

export async function startUuGate(): Promise<SimulatedProvider> {
  const rows: unknown[] = [];
  const server = await startLoopbackServer(() => rows);
  return {
    ...server,
    ...createSimulatedSource({
      provider: "uugate",
      paidStatuses: ["completed"],
      unpaidStatuses: ["confirming"],
      fields: { paidAt: "paidAt", email: "email" },
      lookup: { url: server.url, secret: `whsec_${randomBytes(32).toString("base64")}` },
      lookupBy: ["since"],
    }),
    name: "usdt",
    currency: "USDT",
    network: "TRON",
    addPayment: ({ body }) => void rows.push(parseJson(body)),
  };
}
