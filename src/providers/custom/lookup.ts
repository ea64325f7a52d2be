import { randomUUID } from "node:crypto";
import { z } from "zod";
import { raceWithSignal } from "../../util/abort.js";
import type { Clock } from "../../util/clock.js";
import { TimeoutError, withDeadline } from "../../util/deadline.js";
import type { HttpClient } from "../../util/http-client.js";
import { type Endpoint, postSigned } from "../../util/signed-post.js";
import { endpointSchema } from "../../validation/endpoint.js";
import { type AdapterDependencies, ProviderApiError } from "../provider.js";
import { createApiClient } from "../shared/api-client.js";

const FUNCTION_TIMEOUT_MS = 120_000;

/** Selects the payments with a `reference`, the one with an `id`, or all `since` an ISO 8601 time. */
export interface LookupQuestion {
  reference?: string;
  id?: string;
  since?: string;
}

/** Returns the provider's own objects, in the shape of its webhook bodies. */
export type Lookup = (query: LookupQuestion, context: { signal: AbortSignal }) => unknown;

export const lookupSchema = z.union(
  [z.custom<Lookup>((value) => typeof value === "function"), endpointSchema],
  "must be a function, or { url, secret } with an http(s) URL and a secret that is whsec_ and 16 or more bytes in base64",
);

export function callLookup(
  lookup: Lookup | Endpoint,
  query: LookupQuestion,
  signal: AbortSignal,
  dependencies: AdapterDependencies,
): Promise<unknown> {
  signal.throwIfAborted();
  return typeof lookup === "function"
    ? callFunction(lookup, query, signal, dependencies.clock)
    : callEndpoint(lookup, query, signal, dependencies);
}

/** Times out even if `lookup` ignores its signal, since it would otherwise block the source's sweep. */
async function callFunction(
  lookup: Lookup,
  query: LookupQuestion,
  stopSignal: AbortSignal,
  clock: Clock,
): Promise<unknown> {
  try {
    return await withDeadline(clock, FUNCTION_TIMEOUT_MS, (deadline) => {
      const signal = AbortSignal.any([stopSignal, deadline.signal]);
      return raceWithSignal(Promise.resolve(lookup(query, { signal })), stopSignal);
    });
  } catch (error) {
    stopSignal.throwIfAborted();
    if (error instanceof TimeoutError)
      throw new ProviderApiError(`The lookup function gave no answer in ${FUNCTION_TIMEOUT_MS / 1000} s.`);
    // An SDK's message may include its request and API key, and this error is stored and displayed.
    const kind = error instanceof Error ? ((error as NodeJS.ErrnoException).code ?? error.name) : typeof error;
    throw new ProviderApiError(`The lookup function threw (${kind}). Log the error inside it to see the message.`);
  }
}

/** The API client provides retries and backoff. Each attempt is sent as a newly signed POST. */
async function callEndpoint(
  target: Endpoint,
  query: LookupQuestion,
  signal: AbortSignal,
  { http, clock }: AdapterDependencies,
): Promise<unknown> {
  const body = JSON.stringify(query);
  const send: HttpClient["send"] = ({ timeoutMs, maxBytes }) =>
    postSigned(http, target, { id: `lookup_${randomUUID()}`, body, now: clock.now(), timeoutMs, maxBytes });
  const settings = { title: "The lookup", baseUrl: target.url.origin, headers: () => ({}) };
  const client = createApiClient(settings, { http: { ...http, send }, clock });
  return client.get({ path: target.url.pathname, signal }).catch((error: unknown) => {
    if (!(error instanceof ProviderApiError) || (error.status !== 401 && error.status !== 403)) throw error;
    const message = `The lookup answered ${error.status}. Check that it verifies with lookup.secret.`;
    throw new ProviderApiError(message, error.status);
  });
}
