import { randomUUID } from "node:crypto";
import type { Settings } from "../../config/settings.js";
import type { Task } from "../../domain/model/rows.js";
import type { AttemptOutcome } from "../../domain/tasks/attempt.js";
import { NetworkError } from "../../util/http-client.js";
import { parseJson } from "../../util/json.js";
import { getErrorMessage } from "../../util/log.js";
import { type Endpoint, postSigned } from "../../util/signed-post.js";
import { serializeMessage } from "./content.js";
import { classifyResponse } from "./response.js";

const MAX_RESPONSE_BYTES = 65_536;

export async function deliverToUrl(
  { http, clock }: Settings,
  endpoint: Endpoint,
  task: Task,
  timeoutMs: number,
): Promise<AttemptOutcome> {
  try {
    const post = {
      id: task.key,
      body: serializeMessage(task),
      now: clock.now(),
      timeoutMs,
      maxBytes: MAX_RESPONSE_BYTES,
    };
    return classifyResponse(await postSigned(http, endpoint, post), clock.now());
  } catch (error) {
    return {
      outcome: error instanceof NetworkError && !error.sent ? "not_done" : "in_doubt",
      detail: getErrorMessage(error),
    };
  }
}

export async function requestVerification(
  { http, clock }: Settings,
  endpoint: Endpoint,
  key: string,
  timeoutMs: number,
): Promise<unknown> {
  // A new id, so that a destination that deduplicates on `webhook-id` does not mistake this request for the delivery.
  const post = {
    id: `ask_${randomUUID()}`,
    body: JSON.stringify({ key }),
    now: clock.now(),
    timeoutMs,
    maxBytes: MAX_RESPONSE_BYTES,
  };
  const { status, body } = await postSigned(http, endpoint, post);
  if (status !== 200) throw new Error(`HTTP ${status}`);
  return parseJson(body);
}
