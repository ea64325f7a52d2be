import type { Payment } from "../../domain/model/rows.js";
import type { RecordResult } from "../../domain/payments/record.js";

export const MAX_REPORTED_PAYMENTS = 100;

/** The running counts of one sweep. */
export class SweepFindings {
  /** Facts from the list. A provider may report one payment several times. */
  listed = 0;
  /** Poll requests for single orders and payments. */
  asked = 0;
  /** Successful payments that were not yet recorded. */
  recovered = 0;
  /** The first recovered payments, in their latest state. */
  readonly reportedPayments = new Map<string, Payment>();
  /** A dry run rolls back each page, so a later page would count the same payment again. */
  private readonly countedIds: Set<string> | undefined;

  constructor(dryRun: boolean) {
    this.countedIds = dryRun ? new Set() : undefined;
  }

  add(recorded: readonly RecordResult[]): void {
    for (const { outcome, payment } of recorded) {
      if (!payment || payment.setAside) continue;
      const isNew = outcome === "succeeded" && !this.countedIds?.has(payment.id);
      if (isNew) {
        this.recovered++;
        this.countedIds?.add(payment.id);
      }
      const reported = this.reportedPayments.get(payment.id);
      const shouldReport = reported
        ? reported.order === null && payment.status === "succeeded"
        : isNew && this.reportedPayments.size < MAX_REPORTED_PAYMENTS;
      if (shouldReport) this.reportedPayments.set(payment.id, payment);
    }
  }
}
