import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Settings } from "../../../config/settings.js";
import type { Source } from "../../../config/sources.js";
import type { Amount } from "../../../domain/money/amount.js";
import { UnsupportedSampleError } from "../../../providers/provider.js";
import { type HttpClientResponse, NetworkError } from "../../../util/http-client.js";
import { computeDigest } from "../../../util/keys.js";
import { PROBE_HEADER, PROBE_VALUE, type ProbeReceipt, probeReceiptSchema, signProbe } from "../../webhooks/probe.js";
import { parseJsonBody } from "../parse-json-body.js";
import { type Check, createFinding, createOkCheck } from "./check.js";

const FORM_CONTENT_TYPE = "application/x-www-form-urlencoded";
/** An invoice event can be tens of kilobytes, which a low body limit in a proxy would reject. */
const PADDING = "x".repeat(64 * 1024);
/** Changes if it is re-serialized, trimmed or transcoded. */
const JSON_BODY = `{ "probe" : "caf\\u00e9 é \\/ <&>",\r\n\t"amount": 1.10, "padding": "${PADDING}" }\n`;
const FORM_BODY = `probe=caf%c3%a9+%20%2b%7e&padding=${PADDING}`;
const MAX_SKEW_MS = 60_000;

const problemSchema = z.object({ type: z.literal("about:blank"), code: z.string(), detail: z.string().max(1000) });

interface Probe {
  nonce: string;
  body: Buffer;
  contentType: string;
  /** The names of the provider's own headers. */
  headers: string[];
  query: string;
}

/** Posts a probe to one source's public webhook URL. */
export async function checkWebhookUrl(
  { http, clock }: Settings,
  source: Source,
  webhookUrl: URL,
  timeoutMs: number,
): Promise<Check> {
  const name = `sources.${source.name}.url`;
  const probe = createProbe(source, clock.now());
  const url = new URL(webhookUrl);
  if (probe.query) url.search = url.search ? `${url.search}&${probe.query}` : probe.query;
  const headers = {
    ...Object.fromEntries(probe.headers.map((name) => [name, PROBE_VALUE])),
    "content-type": probe.contentType,
    "user-agent": "paidonce",
    [PROBE_HEADER]: signProbe(source, probe.nonce),
  };
  const displayUrl = webhookUrl.origin + webhookUrl.pathname;
  const startedAt = clock.now();
  const response = await http
    .send({ url, method: "POST", headers, body: probe.body, timeoutMs, maxBytes: 16 * 1024 })
    .catch((error: unknown) => (error instanceof NetworkError ? error : Promise.reject(error)));
  if (response instanceof NetworkError)
    return createFinding(name, `${displayUrl} did not respond: ${response.message}.`);
  const json = parseJsonBody(response);
  const receipt = probeReceiptSchema.safeParse(json).data;
  const failure = receipt
    ? describeAlteration(probe, receipt, [startedAt, clock.now()])
    : describeUnexpectedResponse(response, json, webhookUrl);
  if (failure) return createFinding(name, `${displayUrl} ${failure}`);
  const headerList = probe.headers.length > 0 ? `, with the headers ${probe.headers.join(", ")}` : "";
  const detail = `reaches paidonce, which has the same secrets. The body arrived unaltered${headerList}.`;
  return createOkCheck(name, `${displayUrl} ${detail}`);
}

/** Copies the content type and header names of a sample webhook of the provider, but no header values. */
function createProbe({ adapter }: Source, now: number): Probe {
  let sample = { headers: {} as Record<string, string>, query: "" };
  try {
    sample = adapter.sign({ id: "1", status: "succeeded", amount: "1" as Amount, currency: "EUR", paidAt: now }, now);
  } catch (error) {
    if (!(error instanceof UnsupportedSampleError)) throw error;
  }
  const { "content-type": contentType = "application/json", ...providerHeaders } = sample.headers;
  return {
    nonce: randomBytes(16).toString("hex"),
    body: Buffer.from(contentType === FORM_CONTENT_TYPE ? FORM_BODY : JSON_BODY),
    contentType,
    headers: Object.keys(providerHeaders),
    query: sample.query && `paidonce.probe=${PROBE_VALUE}`,
  };
}

function describeAlteration(
  probe: Probe,
  receipt: ProbeReceipt,
  [startedAt, endedAt]: [number, number],
): string | undefined {
  if (receipt.nonce !== probe.nonce)
    return "responds from a cache, so webhooks would be acknowledged and never stored. Disable caching for this path.";
  if (receipt.bodyDigest !== computeDigest(probe.body))
    return `alters the body in transit (${probe.body.length} bytes sent, ${receipt.bodyBytes} received), which breaks signatures. Forward it byte for byte.`;
  const dropped = probe.headers.filter((name) => !receipt.headers.includes(name));
  if (dropped.length > 0)
    return `drops or rewrites the header ${dropped.join(", ")}, which the provider's signature needs.`;
  if (!receipt.query.includes(probe.query)) return "drops the query string, which the provider signs.";
  const skewMs = Math.max(startedAt - receipt.now, receipt.now - endedAt);
  if (skewMs <= MAX_SKEW_MS) return undefined;
  return `is served by a machine whose clock is ${Math.round(skewMs / 1000)} s off this one's. If that clock is wrong, signed timestamps will be rejected.`;
}

function describeUnexpectedResponse({ status, headers }: HttpClientResponse, json: unknown, webhookUrl: URL): string {
  const problem = problemSchema.safeParse(json).data;
  if (problem?.code === "unauthorized")
    return "reaches a paidonce whose secrets for this source differ from these. Deploy the same configuration.";
  if (problem?.code.startsWith("signature_"))
    return `reaches paidonce without the probe's header, ${PROBE_HEADER}. A proxy that drops it may drop the provider's too.`;
  if (problem) return `reaches paidonce, which returned ${status}: ${problem.detail}`;
  if (status >= 300 && status < 400) {
    const target = URL.parse(String(headers.location ?? ""), webhookUrl.href) ?? webhookUrl;
    // The query string is omitted, since it may contain a session token.
    const displayTarget = target.origin + target.pathname;
    return /log-?in|sign-?in|sign_in|auth|sso/i.test(target.pathname)
      ? `redirects (${status}) to a login page, ${displayTarget}. Exempt the webhook path from authentication.`
      : `redirects (${status}) to ${displayTarget}. Providers do not follow redirects: give them the final URL.`;
  }
  if ([401, 403, 407].includes(status))
    return `is behind authentication or a firewall (${status}). Exempt the webhook path: webhooks are signed.`;
  if (status === 413) return "rejects a body of 64 KiB (413). Raise the proxy's limit to 1 MiB.";
  if (status >= 502 && status <= 504)
    return `returned ${status}: the proxy cannot reach paidonce. Check that it runs, and the upstream's address.`;
  if (status >= 300) return `returned ${status}, and not from paidonce. Check the path, and where the proxy sends it.`;
  return `returned ${status}, but not from paidonce: a login page or another app. Providers would treat that as an acknowledgement, and not retry.`;
}
