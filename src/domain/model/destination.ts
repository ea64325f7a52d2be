import type { Row } from "./row.js";

/** The stored state of a destination. The row exists once the destination has failed or been paused. */
export interface DestinationState extends Row {
  /** The merchant whose tasks the state applies to, or "*" for all merchants. */
  merchant: string;
  name: string;
  /** When the current pause began. Null while the destination is active. */
  pausedAt: number | null;
  /** The total time paused or behind an open circuit, which the three-day limit of a task excludes. */
  suspendedMs: number;
  /** Only in the row for all merchants. Null if no attempt has failed since the last success. */
  circuit: Circuit | null;
}

export interface Circuit {
  /** The number of different tasks that have failed since the last success. */
  failureCount: number;
  /** Absent while the circuit is closed. */
  open?: OpenCircuit;
}

export interface OpenCircuit {
  since: number;
  /** No task is claimed before this time. While a probe runs, it is the end of the probe's lease. */
  probeAt: number;
  /** The number of probes that have been claimed. */
  probeCount: number;
  /** The key of the task that is being used as the probe. */
  probeKey?: string;
  /** The time up to which `suspendedMs` includes this open period. */
  countedUntil: number;
}
