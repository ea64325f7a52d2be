import { randomInt } from "node:crypto";
import { z } from "zod";
import { parseSources, type Source, type SourceOptions } from "../config/sources.js";
import type { Adapter, SignedRequest } from "../providers/provider.js";
import { systemClock } from "../util/clock.js";
import { createHttpClient } from "../util/http-client.js";
import { parseInput } from "../validation/parse-input.js";
import { amountSchema, currencySchema, idSchema, timeSchema } from "../validation/values.js";

const madeUpPaymentSchema = z.strictObject({
  amount: amountSchema,
  currency: currencySchema,
  /** Digits only. Equal ids identify the same payment. Default: a random id. */
  id: idSchema
    .refine((text) => /^\d+$/.test(text), "must be digits, which are converted to the provider's id format")
    .optional(),
  status: z.enum(["succeeded", "pending", "failed"]).default("succeeded"),
  reference: z.string().optional(),
  network: idSchema.optional(),
  /** A payment link's id, a price id or a deposit address. */
  providerKey: idSchema.optional(),
  email: z.string().optional(),
  paidAt: timeSchema.optional(),
});

export type MadeUpPayment = z.input<typeof madeUpPaymentSchema>;

export interface SignedWebhook extends SignedRequest {
  /** Returns a `Request` for `paidonce.webhook(…)`, `paidonce.fetch` or `fetch`. */
  toRequest(url?: string | URL): Request;
}

export const createRandomId = (): string => String(randomInt(1e11, 1e12));

export function signWithAdapter(adapter: Adapter, payment: MadeUpPayment, now: number): SignedWebhook {
  const { id = createRandomId(), paidAt = now, ...rest } = parseInput(madeUpPaymentSchema, payment);
  const signed = adapter.sign({ ...rest, id, paidAt }, now);
  return { ...signed, toRequest: (url = "http://localhost/") => toRequest(signed, url) };
}

/** Appends `query`, which is part of the signed data for some providers. */
export function createWebhookUrl(baseUrl: string | URL, query: string): URL {
  const url = new URL(baseUrl);
  if (query) url.search = url.search ? `${url.search}&${query}` : query;
  return url;
}

export function toRequest({ headers, query, body }: Omit<SignedRequest, "paymentId">, baseUrl: string | URL): Request {
  return new Request(createWebhookUrl(baseUrl, query), { method: "POST", headers, body, redirect: "manual" });
}

export function createAdapter(source: SourceOptions): Adapter {
  const sources = parseSources({ test: source }, [], { http: createHttpClient(), clock: systemClock });
  return (sources.get("test") as Source).adapter;
}

/**
 * Creates a test webhook, signed as the source's provider would sign it.
 *
 * @example
 * const source = { provider: "stripe", secrets: ["whsec_test"] };
 * const webhook = signWebhook(source, { reference: "ord-1", amount: "19.90", currency: "EUR" });
 * await paidonce.webhook("cards")(webhook.toRequest());
 */
export function signWebhook(
  source: SourceOptions,
  payment: MadeUpPayment,
  options: { now?: number } = {},
): SignedWebhook {
  return signWithAdapter(createAdapter(source), payment, options.now ?? Date.now());
}
