import type { Pointer } from "./fact.js";
import type { Row } from "./row.js";

export interface Event extends Row {
  source: string;
  /** See `getEventKeyPrefix`. */
  key: string;
  merchant: string;
  type: string;
  status: "received" | "processing" | "completed" | "error";
  /** Written once, and never loaded into a unit of work. Null after erasure. */
  body: Uint8Array | null;
  signed: Record<string, string> | null;
  pointer: Pointer | null;
  /** Why the event is in error, is being retried, or had no effect. */
  note: string | null;
  paymentId: string | null;
  repeats: number;
  /** When `pointer` is next fetched, or when the lease of the current fetch expires. */
  dueAt: number | null;
  fetch: LookupState | null;
  createdAt: number;
}

/** The retry state of a fetch or a `findOrder` call. */
export interface LookupState {
  since: number;
  /** Also the fencing token. */
  attempts: number;
  trace?: string;
}
