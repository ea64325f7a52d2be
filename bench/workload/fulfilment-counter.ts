import { getMonotonicMs } from "../harness/time.ts";
import { getPurchaseIndex, type PurchaseRange } from "./purchases.ts";

export type CounterProcedures = {
  expectRange(range: PurchaseRange): void;
  /** Resolves when the whole range is fulfilled, with the monotonic time of the last fulfilment. */
  waitUntilComplete(): Promise<number>;
  getErrorCounts(): { missingCount: number; duplicateCount: number };
};

interface FulfilmentCounter {
  recordFulfilment(paymentId: string | number): void;
  counterProcedures: CounterProcedures;
}

/** Counts fulfilments in the process that receives them, for one range of purchases at a time. */
export function createFulfilmentCounter(): FulfilmentCounter {
  let firstIndex = 0;
  let fulfilledFlags = new Uint8Array(0);
  let missingCount = 0;
  let duplicateCount = 0;
  let completion = Promise.withResolvers<number>();

  return {
    recordFulfilment(paymentId) {
      const offset = getPurchaseIndex(paymentId) - firstIndex;
      // An offset outside the array belongs to an earlier range, which was complete, so it is a duplicate too.
      if (fulfilledFlags[offset] !== 0) {
        duplicateCount++;
        return;
      }
      fulfilledFlags[offset] = 1;
      if (--missingCount === 0) completion.resolve(getMonotonicMs());
    },
    counterProcedures: {
      expectRange({ from, count }) {
        firstIndex = from;
        fulfilledFlags = new Uint8Array(count);
        missingCount = count;
        completion = Promise.withResolvers();
      },
      waitUntilComplete: () => completion.promise,
      getErrorCounts: () => ({ missingCount, duplicateCount }),
    },
  };
}
