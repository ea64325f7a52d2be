import { resolveSource } from "../api/scope.js";
import { acceptWebhook, type IncomingWebhook } from "../api/webhooks.js";
import type { Application } from "../app/application.js";
import { createProblemResponse, type HttpResponse, handleError } from "./response.js";

const REJECTION_MESSAGES = {
  signature_missing: "The request has no signature.",
  signature_malformed: "The signature is not in the provider's format.",
  signature_wrong: "The signature matches none of the source's secrets, or the body was altered in transit.",
  clock_skew: "The signature is valid, but its timestamp is outside the tolerance.",
};

/** A request from either transport. */
export interface HttpRequest extends IncomingWebhook {
  method: string | undefined;
  path: string;
}

/** Never throws. A 2xx means that the event is on disk. */
export async function handleWebhook(
  application: Application,
  name: string,
  request: HttpRequest,
): Promise<HttpResponse> {
  try {
    const source = resolveSource(application.getSettings(), name);
    if (request.method !== "POST") {
      const detail = "Webhooks are POSTed. A 301 or 302 redirect turns them into GETs.";
      return createProblemResponse(405, "method_not_allowed", detail, { headers: { allow: "POST" } });
    }
    const result = await acceptWebhook(application, source, request);
    if (!("reason" in result)) return { status: 200, headers: { "content-type": result.type }, body: result.body };
    const detail = REJECTION_MESSAGES[result.reason] + describeSkew(result.skewSeconds);
    return createProblemResponse(401, result.reason, detail);
  } catch (error) {
    return handleError(application, error);
  }
}

function describeSkew(seconds: number | undefined): string {
  return seconds === undefined ? "" : ` It is ${Math.abs(seconds)} s ${seconds > 0 ? "behind" : "ahead of"} our clock.`;
}
