import type { Source } from "../../config/sources.js";
import { PayloadParseError, ProviderApiError } from "../../providers/provider.js";
import { TimeoutError } from "../../util/deadline.js";
import { PaidOnceError } from "../../util/errors.js";

/** Maps a failed provider query to `provider_failed` (502). Other errors, such as the database's, are returned unchanged. */
export function toProviderFailure({ provider }: Source, error: unknown): unknown {
  if (error instanceof ProviderApiError) return new PaidOnceError("provider_failed", error.message);
  // The domain rejects a fact as `invalid`. Here the provider caused that, not the caller.
  const isProviderError =
    error instanceof PayloadParseError ||
    error instanceof TimeoutError ||
    (error instanceof PaidOnceError && error.code === "invalid");
  if (!isProviderError) return error;
  return new PaidOnceError("provider_failed", `${provider.title} could not be read: ${error.message}`);
}
