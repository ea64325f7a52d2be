// Classifies a destination's HTTP response as the outcome of an attempt.

import type { AttemptOutcome } from "../../domain/tasks/attempt.js";
import type { HttpClientResponse } from "../../util/http-client.js";
import { parseJson } from "../../util/json.js";
import { toResultText } from "./content.js";

/** PHP labels all output `text/html`, so a body of that type is an acknowledgement if it is one line up to this length. */
const MAX_ACKNOWLEDGEMENT_LENGTH = 100;
/** What runtimes print for an unhandled error, and what plain-text maintenance pages say. */
const ERROR_TEXT =
  /^(?:PHP )?(?:error\b(?!\W*(?:0|none|false)\b)|(?:warning|notice|deprecated):)|\b(?:fatal|parse|database|server|critical) error\b|\b(?:uncaught|unhandled|traceback|stack trace|maintenance|unavailable)\b|(?:exception|\werror):|\bSQLSTATE\b/im;
const utf8 = new TextDecoder();

export function classifyResponse(response: HttpClientResponse, now: number): AttemptOutcome {
  const { status } = response;
  if (status >= 200 && status < 300) return classifySuccessBody(response);
  const detail = `HTTP ${status}`;
  if (status === 422) return { outcome: "refused", detail };
  const retryAfter = getHeader(response, "retry-after");
  // Any other status can be sent after the effect, for example by a framework that fails to render its response.
  if (retryAfter && (status === 429 || status === 503))
    return { outcome: "not_done", detail, retryAfterMs: parseRetryAfterMs(retryAfter, now) };
  if (status === 401)
    return { outcome: "in_doubt", detail: `${detail}; check that the destination has the same secret` };
  const isRedirect = status >= 300 && status < 400;
  return { outcome: "in_doubt", detail: isRedirect ? `${detail}, a redirect, which is never followed` : detail };
}

function classifySuccessBody(response: HttpClientResponse): AttemptOutcome {
  const text = utf8.decode(response.body).trim();
  if (text === "") return { outcome: "done" };
  const json = /^[{["]/.test(text) ? tryParseJson(text) : undefined;
  if (json !== undefined) return { outcome: "done", result: toResultText((json as { result?: unknown }).result) };
  if (response.truncated && /^[{[]/.test(text)) return { outcome: "done" };
  const isShort = text.length <= MAX_ACKNOWLEDGEMENT_LENGTH && !text.includes("\n");
  const isHtml = text.startsWith("<") || (!isShort && /html/i.test(getHeader(response, "content-type") ?? ""));
  if (!isHtml && !ERROR_TEXT.test(text)) return { outcome: "done" };
  const body = isHtml ? "a web page, such as a maintenance or error page" : "an error message as its body";
  return { outcome: "in_doubt", detail: `HTTP ${response.status} with ${body}` };
}

function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function getHeader({ headers }: HttpClientResponse, name: string): string | undefined {
  const value = headers[name];
  return (Array.isArray(value) ? value[0] : value)?.trim();
}

/** Parses seconds, which may have a fraction, or an HTTP date. Returns whole milliseconds, or undefined if it is neither. */
function parseRetryAfterMs(value: string, now: number): number | undefined {
  if (/^\d+(?:\.\d+)?$/.test(value)) return Math.ceil(Number(value) * 1000);
  // The asctime form of an HTTP date names no zone, and is in GMT.
  const time = Date.parse(/\d:\d\d \d{4}$/.test(value) ? `${value} GMT` : value);
  return time > now ? time - now : undefined;
}
