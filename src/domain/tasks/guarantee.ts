// Decides whether an attempt may be repeated. The weaker of the recorded and the configured guarantee applies.

import type { DestinationConfig, Guarantee } from "../model/config.js";
import type { TaskDetails } from "../model/task.js";

export const GUARANTEES = ["transactional", "idempotent", "verify", "manual"] as const satisfies Guarantee[];

/**
 * `idempotent` and `verify` are not comparable: each depends on records that the destination need not have kept under
 * the other. A task that is in doubt without an attempt has no recorded guarantee.
 */
export function getEffectiveGuarantee(destination: DestinationConfig | undefined, details: TaskDetails): Guarantee {
  const configured = destination?.guarantee ?? "manual";
  const { guarantee: recorded = configured } = details;
  if (recorded === configured || recorded === "transactional") return configured;
  return configured === "transactional" ? recorded : "manual";
}

/** The shorter of the configured `keyTtl` and the one that applied to the attempts in doubt. */
export function getEffectiveKeyTtlMs({ keyTtlMs }: DestinationConfig, details: TaskDetails): number | undefined {
  if (details.doubtSince === undefined || details.keyTtlMs === undefined) return keyTtlMs;
  return Math.min(details.keyTtlMs, keyTtlMs ?? Infinity);
}

/** Whether a task may have another attempt without an operator's decision. */
export function canRetry(destination: DestinationConfig | undefined, details: TaskDetails, now: number): boolean {
  if (details.doubtSince === undefined) return true;
  const guarantee = getEffectiveGuarantee(destination, details);
  // A transactional handler can neither deduplicate an external effect nor verify it.
  if (guarantee !== destination?.guarantee) return false;
  if (guarantee !== "idempotent") return guarantee === "verify";
  // The destination must still have the key when the attempt ends.
  return now + destination.timeoutMs - details.doubtSince < (getEffectiveKeyTtlMs(destination, details) ?? Infinity);
}
