export interface Row {
  /** The optimistic lock: 0 until stored. A write fails if the stored version differs from the one that was read. */
  lockVersion: number;
}
