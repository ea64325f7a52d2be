import { z } from "zod";
import type { DestinationConfig } from "../domain/model/config.js";
import { MESSAGE_TYPES } from "../domain/model/message.js";
import { GUARANTEES } from "../domain/tasks/guarantee.js";
import type { Endpoint } from "../util/signed-post.js";
import { HOUR_MS } from "../util/time.js";
import { durationSchema } from "../validation/duration.js";
import { httpUrlSchema, signingKeySchema } from "../validation/endpoint.js";
import { createConfigError, parseInput } from "../validation/parse-input.js";
import { createCountSchema, createFunctionSchema, nameSchema } from "../validation/values.js";
import type { Delivery, Handler, Verify } from "./options.js";

const URL_CONCURRENCY = 32;
/** A handler needs no connection of its own, and often ends within the next batch. */
const HANDLER_CONCURRENCY = 128;

export const destinationOptionsSchema = z.strictObject({
  url: httpUrlSchema.optional(),
  secret: signingKeySchema.optional(),
  handler: createFunctionSchema<Handler<Delivery & { tx?: unknown }>>().optional(),
  log: z.literal(true).optional(),
  guarantee: z.enum(GUARANTEES).optional(),
  verifyUrl: httpUrlSchema.optional(),
  verify: createFunctionSchema<Verify>().optional(),
  keyTtl: durationSchema.optional(),
  types: z.array(z.enum(MESSAGE_TYPES)).min(1, "must list at least one type").default(["order.paid"]),
  timeout: durationSchema.refine((ms) => ms <= HOUR_MS, "must be at most 1h").prefault("15s"),
  concurrency: createCountSchema(1024).optional(),
  merchant: nameSchema.optional(),
});

export interface Destination extends DestinationConfig {
  concurrency: number;
  target: Endpoint | Handler<Delivery & { tx?: unknown }> | "log";
  verify?: Endpoint | Verify;
}

export function parseDestination(name: string, input: unknown): Destination {
  const path = ["destinations", name];
  const createError = (key: string, message: string): Error => createConfigError([...path, key], message);
  const options = parseInput(destinationOptionsSchema, input ?? {}, path, "bad_config");
  const { url, handler, log, verifyUrl, types, merchant, keyTtl: keyTtlMs, timeout: timeoutMs } = options;
  const guarantee = options.guarantee ?? (log ? "idempotent" : "manual");
  const toEndpoint = (url: URL): Endpoint => {
    if (options.secret) return { url, secret: options.secret };
    throw createError("secret", "is required with a URL. Make one: echo whsec_$(openssl rand -base64 32)");
  };
  if ([url, handler, log].filter(Boolean).length !== 1)
    throw createError("url", "set exactly one of url, handler and log");
  if (guarantee === "transactional" && !handler)
    throw createError("guarantee", "transactional requires a handler, since a URL cannot join the transaction");
  if (keyTtlMs !== undefined && guarantee !== "idempotent")
    throw createError("keyTtl", "requires guarantee: idempotent");
  const verify = options.verify ?? (verifyUrl && toEndpoint(verifyUrl));
  if (guarantee === "verify" && !verify) throw createError("verifyUrl", "is required with guarantee: verify");
  if (guarantee !== "verify" && verify)
    throw createError("guarantee", "must be verify, or verify and verifyUrl would never be called");
  const target = url ? toEndpoint(url) : (handler ?? "log");
  const concurrency = options.concurrency ?? (url ? URL_CONCURRENCY : HANDLER_CONCURRENCY);
  return { name, merchant, types, guarantee, keyTtlMs, timeoutMs, concurrency, target, verify };
}
