import { z } from "zod";
import type { Mode, Pointer } from "../../domain/model/fact.js";
import { getBackoffMs } from "../../util/backoff.js";
import { sleep } from "../../util/clock.js";
import { type HttpClientResponse, NetworkError } from "../../util/http-client.js";
import { SlidingWindow } from "../../util/rate-limiter.js";
import { durationSchema } from "../../validation/duration.js";
import { httpUrlSchema } from "../../validation/endpoint.js";
import { type AdapterDependencies, InvalidOptionError, ProviderApiError } from "../provider.js";
import { readJson } from "./payload.js";

const TIMEOUT_MS = 20_000;
const MAX_RESPONSE_BYTES = 32 * 1024 * 1024;
const MAX_ATTEMPTS = 5;
const MAX_WAIT_MS = 120_000;
const BACKOFF = { initialMs: 500, maxMs: MAX_WAIT_MS };

/** For providers that publish no limit. Anyone can trigger a request through `sync`, and the merchant shares it. */
const DEFAULT_RATE_LIMIT = { requests: 25, per: 1000 };

/** The common `api` option. `url` overrides the provider's base URL, and `rateLimit` the default request rate. */
export const apiOptionSchema = z.strictObject({
  key: z.string().regex(/^[\x21-\x7e]+$/, "must be the provider's API key, with no spaces"),
  url: httpUrlSchema.optional(),
  rateLimit: z.strictObject({ requests: z.int().min(1).max(100_000), per: durationSchema }).optional(),
});
export type ApiOption = z.output<typeof apiOptionSchema>;

/** For a provider whose webhooks are only pointers. `reason` completes the error for a missing `api`. */
export function createRequiredApiSchema<Shape extends z.ZodRawShape>(
  shape: Shape,
  reason: string,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, { error: ({ input }) => (input === undefined ? `is needed: ${reason}` : undefined) });
}

/** Fails at startup on a key of the other mode, which would otherwise find no payments and report no error. */
export function checkKeyMode(keyMode: string | undefined, mode: Mode): void {
  if (keyMode === undefined || keyMode === mode) return;
  const message = `is a ${keyMode} key, but the source's mode is ${mode}. Use a ${mode} key, or set mode: ${keyMode}.`;
  throw new InvalidOptionError(["api", "key"], message);
}

export interface ApiClientSettings {
  /** The provider's name, for messages. */
  title: string;
  baseUrl: URL | string;
  /** At most `requests` start in any `per` milliseconds. Absent if neither provider nor source sets a limit. */
  rateLimit?: ApiOption["rateLimit"];
  headers(signal: AbortSignal): Record<string, string> | Promise<Record<string, string>>;
  /** Overrides the default of retrying 429 and 5xx, for providers that send a hint. */
  shouldRetry?(response: HttpClientResponse): boolean | undefined;
}

export interface CallOptions {
  signal: AbortSignal;
  /** A signed webhook caused the request, so only an explicit `rateLimit` or a 429 delays it. */
  authenticated?: boolean;
}

export const getCallOptions = ({ unsigned }: Pointer, signal: AbortSignal): CallOptions => ({
  signal,
  authenticated: !unsigned,
});

export interface ApiRequest extends CallOptions {
  /** Starts with "/". Ids in it must have been validated. */
  path: string;
  query?: Record<string, string> | URLSearchParams;
  /** Sent as a POST body. Only for idempotent requests. */
  form?: Record<string, string>;
}

export interface ApiClient {
  /** Returns the response's JSON. Throws `ProviderApiError` unless the status is 2xx. */
  get(request: ApiRequest): Promise<unknown>;
  /** Like `get`, but returns null for a 404. */
  find(request: ApiRequest): Promise<unknown>;
  /** The last millisecond of the latest 2xx response's `Date` header, if it had one. */
  getProviderTime(): number | undefined;
}

/** The client is rate-limited, and retries 429, 5xx and network errors with exponential backoff. */
export function createApiClient(settings: ApiClientSettings, { http, clock }: AdapterDependencies): ApiClient {
  const { title, rateLimit = DEFAULT_RATE_LIMIT } = settings;
  const base = String(settings.baseUrl).replace(/\/$/, "");
  const limiter = new SlidingWindow(rateLimit.requests, rateLimit.per);
  let pausedUntil = 0;
  let lastTime = 0;
  let clockOffsetMs = 0;
  let providerTime: number | undefined;

  /** Never decreases. Otherwise, after the clock is set back, every request would fail until it caught up. */
  function getMonotonicTime(): number {
    const now = clock.now();
    clockOffsetMs = Math.max(clockOffsetMs, lastTime - now);
    lastTime = now + clockOffsetMs;
    return lastTime;
  }

  async function waitForRateLimit({ signal, authenticated }: CallOptions): Promise<void> {
    const now = getMonotonicTime();
    const isLimited = !authenticated || settings.rateLimit !== undefined;
    const startAt = Math.max(pausedUntil, isLimited ? limiter.getAvailableAt(now) : now);
    if (startAt - now > MAX_WAIT_MS)
      throw new ProviderApiError(`Too many calls are waiting for ${title}'s rate limit.`);
    if (isLimited) limiter.recordEvent(startAt);
    if (startAt > now) await sleep(clock, startAt - now, signal, true);
  }

  async function sendRequest(request: ApiRequest): Promise<HttpClientResponse | NetworkError> {
    const { path, query, form, signal } = request;
    signal.throwIfAborted();
    await waitForRateLimit(request);
    const url = new URL(base + path);
    if (query) url.search = String(new URLSearchParams(query));
    const headers: Record<string, string> = { accept: "application/json", ...(await settings.headers(signal)) };
    if (form) headers["content-type"] = "application/x-www-form-urlencoded";
    const body = form && String(new URLSearchParams(form));
    return http
      .send({ url, method: form ? "POST" : "GET", headers, body, timeoutMs: TIMEOUT_MS, maxBytes: MAX_RESPONSE_BYTES })
      .catch((error: unknown) => (error instanceof NetworkError ? error : Promise.reject(error)));
  }

  async function get(request: ApiRequest): Promise<unknown> {
    for (let attemptCount = 1; ; attemptCount++) {
      const response = await sendRequest(request);
      let waitMs = getBackoffMs(attemptCount, BACKOFF);
      if (response instanceof NetworkError) {
        if (attemptCount === MAX_ATTEMPTS)
          throw new ProviderApiError(`${title} could not be reached: ${response.message}.`);
      } else if (response.status >= 200 && response.status < 300) {
        if (response.truncated) throw new ProviderApiError(`${title}'s reply to ${request.path} is over 32 MiB.`);
        providerTime = Date.parse(String(response.headers.date)) + 999 || undefined;
        return readJson(response.body);
      } else {
        const isRetryable = settings.shouldRetry?.(response) ?? (response.status === 429 || response.status >= 500);
        waitMs = Math.max(waitMs, Number(response.headers["retry-after"]) * 1000 || 0);
        if (!isRetryable || attemptCount === MAX_ATTEMPTS || waitMs > MAX_WAIT_MS)
          throw createStatusError(title, request.path, response.status);
        // The limit is per account, so all requests are paused, including this one.
        if (response.status === 429) {
          pausedUntil = Math.max(pausedUntil, getMonotonicTime() + waitMs);
          continue;
        }
      }
      await sleep(clock, waitMs, request.signal, true);
    }
  }

  const find = (request: ApiRequest): Promise<unknown> =>
    get(request).catch((error: unknown) =>
      error instanceof ProviderApiError && error.status === 404 ? null : Promise.reject(error),
    );

  return { get, find, getProviderTime: () => providerTime };
}

/** For an API with a static bearer token. The source's `api` option overrides `defaults`. */
export function createBearerClient(
  { key, url, rateLimit }: ApiOption,
  defaults: Omit<ApiClientSettings, "headers"> & { headers?: Record<string, string> },
  dependencies: AdapterDependencies,
): ApiClient {
  const headers = { ...defaults.headers, authorization: `Bearer ${key}` };
  const overrides = { baseUrl: url ?? defaults.baseUrl, rateLimit: rateLimit ?? defaults.rateLimit };
  return createApiClient({ ...defaults, ...overrides, headers: () => headers }, dependencies);
}

function createStatusError(title: string, path: string, status: number): ProviderApiError {
  const advice =
    status === 401 || status === 403 ? " The source's API key is wrong, has expired or lacks a permission." : "";
  return new ProviderApiError(`${title} answered ${status} to ${path}.${advice}`, status);
}
