import { type KeyObject, X509Certificate } from "node:crypto";
import type { Mode } from "../../domain/model/fact.js";
import type { HttpClient } from "../../util/http-client.js";
import { SlidingWindow } from "../../util/rate-limiter.js";
import { ProviderApiError } from "../provider.js";

// Matched against the raw header, so that URL normalization (user info, dot segments, escapes) cannot bypass it.
const ALLOWED_URLS: Record<Mode, RegExp> = {
  live: /^https:\/\/api(-m)?\.paypal\.com\/v1\/notifications\/certs\/[\w-]{1,128}$/,
  test: /^https:\/\/api(-m)?\.sandbox\.paypal\.com\/v1\/notifications\/certs\/[\w-]{1,128}$/,
};
const SIGNER_NAME = /^CN=messageverificationcerts(\.[\w-]+)*\.paypal\.com$/m;
const MAX_CACHED_CERTIFICATES = 32;
const MAX_LOADS_PER_MINUTE = 10;
const BUDGET_WINDOW_MS = 60_000;
const TIMEOUT_MS = 5000;
const MAX_BYTES = 64 * 1024;

/** The PEM at an allowed URL, or null if there is none. */
type CertificateLoader = (url: URL) => Promise<Buffer | null>;

/**
 * Returns undefined if the URL or its certificate is not PayPal's, and throws on a transient failure. When the download
 * budget is exhausted, only a request for which `isListedEvent` is true may cause a download.
 */
export type KeyFinder = (
  url: string,
  now: number,
  isListedEvent?: () => Promise<boolean>,
) => Promise<KeyObject | undefined>;

/** The sender chooses the URL and therefore the key. The key is authenticated by TLS to one of PayPal's hosts. */
export function createKeyFinder(mode: Mode, load: CertificateLoader): KeyFinder {
  const cache = new Map<string, Promise<X509Certificate | undefined>>();
  const budget = new SlidingWindow(MAX_LOADS_PER_MINUTE, BUDGET_WINDOW_MS);

  /** URLs are unauthenticated input, so downloads are rate-limited. */
  function tryConsumeBudget(now: number): boolean {
    const waitMs = budget.getAvailableAt(now) - now;
    // A wait of two windows or more means that the clock was set back.
    if (waitMs > 0 && waitMs < 2 * BUDGET_WINDOW_MS) return false;
    budget.recordEvent(now);
    return true;
  }

  async function loadAndCache(url: string): Promise<X509Certificate | undefined> {
    const loading = load(new URL(url)).then((pem) => (pem === null ? undefined : new X509Certificate(pem)));
    cache.set(url, loading);
    let certificate: X509Certificate | undefined;
    try {
      certificate = await loading;
      return certificate;
    } finally {
      if (!certificate) cache.delete(url);
      else if (cache.size > MAX_CACHED_CERTIFICATES) cache.delete(cache.keys().next().value as string);
    }
  }

  return async (url, now, isListedEvent) => {
    if (!ALLOWED_URLS[mode].test(url)) return undefined;
    const isAllowed = cache.has(url) || tryConsumeBudget(now) || (await isListedEvent?.()) || cache.has(url);
    if (!isAllowed) throw new ProviderApiError("Requests named too many unknown PayPal certificates within a minute.");
    const certificate = await (cache.get(url) ?? loadAndCache(url));
    if (!certificate || !SIGNER_NAME.test(certificate.subject)) return undefined;
    const isValidNow = Date.parse(certificate.validFrom) <= now && now <= Date.parse(certificate.validTo);
    return isValidNow ? certificate.publicKey : undefined;
  };
}

/** `base` is the source's `api.url`, which replaces PayPal's origin. Sends no credentials and follows no redirect. */
export async function downloadCertificate(
  source: URL,
  base: URL | undefined,
  http: HttpClient,
): Promise<Buffer | null> {
  const url = base ? new URL(base.href.replace(/\/$/, "") + source.pathname) : source;
  const response = await http.send({ url, method: "GET", headers: {}, timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES });
  if (response.status === 404) return null;
  if (response.status !== 200) throw new ProviderApiError(`PayPal answered ${response.status} for its certificate.`);
  if (response.truncated) throw new ProviderApiError("PayPal's certificate is over 64 KiB.");
  return response.body;
}
