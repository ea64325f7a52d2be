import type { HttpClientResponse } from "../../util/http-client.js";

/** Returns undefined if the body is not JSON. */
export function parseJsonBody({ body }: HttpClientResponse): unknown {
  try {
    return JSON.parse(String(body));
  } catch {
    return undefined;
  }
}
