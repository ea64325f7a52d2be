import { exec } from "node:child_process";
import { promisify } from "node:util";
import type { SignedRequest } from "../../providers/provider.js";
import { PaidOnceError } from "../../util/errors.js";
import { type HttpClient, NetworkError } from "../../util/http-client.js";
import { getErrorMessage } from "../../util/log.js";
import { httpUrlSchema } from "../../validation/endpoint.js";
import { createWebhookUrl } from "../signer.js";

const TIMEOUT_MS = 30_000;
const MAX_RESPONSE_BYTES = 65_536;

export interface Counts {
  records: number;
  effects: number;
}

/** The receiver under test, with its hooks. */
export interface Receiver {
  /** Returns the response's status, or 0 after a network error. */
  post(request: SignedRequest): Promise<number>;
  report(reference: string): Promise<Counts>;
  createOrder?(order: { reference: string; amount: string; currency: string }): Promise<unknown>;
  restart?(): Promise<unknown>;
}

/** `report`, `createOrder` and `restart` are each a URL or a shell command. */
export interface ReceiverAddresses {
  url: URL;
  report: string;
  createOrder?: string;
  restart?: string;
}

export const parseHookUrl = (hook: string | undefined): URL | undefined =>
  /^https?:\/\//i.test(hook ?? "") ? httpUrlSchema.safeParse(hook).data : undefined;

export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

export function connectReceiver(http: HttpClient, { url, report, createOrder, restart }: ReceiverAddresses): Receiver {
  const limits = { timeoutMs: TIMEOUT_MS, maxBytes: MAX_RESPONSE_BYTES };

  async function callUrl(hookUrl: URL, method: "GET" | "POST", values: object): Promise<string> {
    if (method === "GET") for (const [name, value] of Object.entries(values)) hookUrl.searchParams.set(name, value);
    const body = method === "POST" ? JSON.stringify(values) : undefined;
    const headers = { "content-type": "application/json" };
    const response = await http.send({ url: hookUrl, method, headers, body, ...limits });
    if (response.status >= 300) throw new Error(`status ${response.status}; expected 2xx`);
    return String(response.body);
  }

  // `values` are passed as environment variables, so the shell never parses them.
  async function callCommand(command: string, values: object): Promise<string> {
    const variables = Object.entries(values).map(([name, value]) => [`DRILL_${name.toUpperCase()}`, value]);
    const env = { ...process.env, ...Object.fromEntries(variables) };
    return (await promisify(exec)(command, { env, timeout: TIMEOUT_MS })).stdout;
  }

  function callHook(flag: string, hook: string, method: "GET" | "POST", values: object): Promise<string> {
    const hookUrl = parseHookUrl(hook);
    return (hookUrl ? callUrl(hookUrl, method, values) : callCommand(hook, values)).catch((error: unknown) => {
      throw new PaidOnceError("unavailable", `${flag} failed: ${getErrorMessage(error).trim()}`);
    });
  }

  return {
    post: ({ headers, body, query }) =>
      http.send({ url: createWebhookUrl(url, query), method: "POST", headers, body, ...limits }).then(
        ({ status }) => status,
        (error: unknown) => (error instanceof NetworkError ? 0 : Promise.reject(error)),
      ),
    report: async (reference) => parseCounts(await callHook("--report", report, "GET", { reference })),
    createOrder: createOrder ? (order) => callHook("--create-order", createOrder, "POST", order) : undefined,
    restart: restart ? () => callHook("--restart", restart, "POST", {}) : undefined,
  };
}

/** Accepts JSON, or two numbers as `psql` and `sqlite3` print them. */
function parseCounts(text: string): Counts {
  const findField = (name: string): string | undefined => new RegExp(`"${name}"\\s*:\\s*"?(\\d+)`).exec(text)?.[1];
  const [records = findField("records"), effects = findField("effects")] =
    /^\s*(\d+)[\s,|]+(\d+)\s*$/.exec(text)?.slice(1) ?? [];
  if (records !== undefined && effects !== undefined) return { records: Number(records), effects: Number(effects) };
  const message = `--report must return {"records": 1, "effects": 1}, or those two numbers. It returned ${JSON.stringify(text.slice(0, 100))}.`;
  throw new PaidOnceError("invalid", message);
}
