// Admission of unsigned pointers. Anyone can send one, and each costs a row and a call to the provider.
import type { Source } from "../../config/sources.js";
import type { ParseResult } from "../../domain/events/receive.js";
import type { AppContext } from "../../engine/context.js";
import { PaidOnceError } from "../../util/errors.js";
import { consumeToken, countTokens, type TokenBucket } from "../../util/rate-limiter.js";

/** A burst of 600, then 20 a second. */
const BUCKET: TokenBucket = { capacity: 600, intervalMs: 50 };
/** With this many tokens spent, a new pointer would wait about two seconds for its fetch. */
const BACKLOG_TOKENS = 50;

const emptyAtBySource = new WeakMap<Source, number>();

/** Returns the event to store. Throws `unavailable` if the source's rate limit is exceeded. */
export async function admitUnsigned(context: AppContext, source: Source, parsed: ParseResult): Promise<ParseResult> {
  const { clock } = context.settings;
  // A clock that was set back must not leave the bucket empty until it has caught up.
  const getEmptyAt = (): number => Math.min(emptyAtBySource.get(source) ?? 0, clock.now());
  const getTokenCount = (): number => countTokens(BUCKET, getEmptyAt(), clock.now());
  // In a flood, a real payment is identified by one shared request, and skips both the limit and the fetch queue.
  if ("facts" in parsed && parsed.pointer && getTokenCount() <= BUCKET.capacity - BACKLOG_TOKENS) {
    const fact = await source.adapter.api?.findRecent?.(parsed.pointer);
    if (fact) return { ...parsed, facts: [fact] };
  }
  if (getTokenCount() >= 1) {
    emptyAtBySource.set(source, consumeToken(BUCKET, getEmptyAt(), clock.now()));
    return parsed;
  }
  await context.rejections.add(source.name, "rate_limited");
  throw new PaidOnceError("unavailable", "Too many unsigned webhooks for this source.");
}
