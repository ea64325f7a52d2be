import type { Guarantee } from "./config.js";
import type { Message, MessageType } from "./message.js";
import type { Row } from "./row.js";

export interface Task extends Row {
  merchant: string;
  /** The order's reference, or a name that starts with "~~" for a message without an order. */
  subject: string;
  key: string;
  /** Its index among the tasks of `subject`. */
  position: number;
  type: MessageType;
  destination: string;
  status: "pending" | "running" | "done" | "unknown" | "failed" | "cancelled";
  /** Null once the task is done, since it contains the buyer's data. */
  message: Message | null;
  /** Also the fencing token. */
  attempts: number;
  /** The time of the next attempt, or the lease expiry while running. Null if it is blocked, in review or finished. */
  dueAt: number | null;
  result: string | null;
  details: TaskDetails;
  /** The latest attempts, oldest first. */
  log: Attempt[];
  createdAt: number;
}

export interface TaskDetails {
  /** The earliest time at which this database, or the one that it was restored from, can have attempted it. */
  originAt: number;
  /** When the attempt in progress began. */
  startedAt?: number;
  /** The guarantee and `keyTtl` in force at the latest attempt. Format 1 did not record them. */
  guarantee?: Guarantee;
  keyTtlMs?: number;
  /** The handler call of the latest attempt exceeded its timeout and has not settled. */
  handlerPending?: true;
  /**
   * The consecutive failures that determine the backoff and the three-day limit. The limit excludes the time by which
   * the destination's `suspendedMs` has advanced beyond the value here.
   */
  failing?: { since: number; count: number; suspendedMs?: number };
  /** The start of the first attempt whose outcome is still not known. */
  doubtSince?: number;
  everInDoubt?: true;
  /** The `restoredAt` of the restore that has already put it in doubt. */
  restoreSeen?: number;
  trace?: string;
}

export interface Attempt {
  at: number;
  ms: number;
  outcome: "done" | "not_done" | "refused" | "in_doubt";
  detail?: string;
}
