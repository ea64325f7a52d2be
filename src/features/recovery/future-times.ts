// Repairs sweep state that was written while the clock was ahead.
import { DAY_MS } from "../../util/time.js";
import { isInFuture, type SweepState } from "./state.js";

/** The duration of the clock error is unknown, and no payment made during it was listed. */
const REWIND_MS = 30 * DAY_MS;

/** Returns `read`, rewound if it ends after `now`. Undefined makes the next sweep start from `since`. */
export function rewindCursor(read: SweepState["read"], now: number): SweepState["read"] {
  if (!read || !isInFuture(read.to, now)) return read;
  return read.from < now - REWIND_MS ? { from: read.from, to: now - REWIND_MS } : undefined;
}

export function repairFutureTimes(state: SweepState, now: number): SweepState {
  const repaired = { ...state, read: rewindCursor(state.read, now) };
  for (const key of ["pass", "askedPass", "rereadPass"] as const)
    if (isInFuture(state[key]?.to, now)) repaired[key] = undefined;
  for (const key of ["allowanceSpentTo", "rereadAt", "cursorStalledSince"] as const)
    if (isInFuture(state[key], now)) repaired[key] = undefined;
  const rotations = Object.values(state.rotations ?? {});
  if (rotations.some(({ startedAt, coveredAt }) => isInFuture(startedAt, now) || isInFuture(coveredAt, now)))
    repaired.rotations = undefined;
  if (state.failing && isInFuture(state.failing.since, now)) repaired.failing = { ...state.failing, since: now };
  return repaired;
}
