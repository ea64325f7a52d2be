import { createLookupFixture } from "../custom/fixture.js";
import type { ProviderFixture } from "../provider-fixture.js";
import { createCallbackHeaders } from "./headers.js";

// Statuses, and the names `status`, `address`, `paidAt` and `event`, are ours: UUGate's are unpublished.
const STATUS = { succeeded: "completed", pending: "confirming", failed: "expired" };

export const providerFixtures: ProviderFixture[] = [
  createLookupFixture({
    name: "uugate",
    options: {
      provider: "uugate",
      fields: { paidAt: "paidAt", type: "event" },
      paymentTypes: ["payin"],
      paidStatuses: [STATUS.succeeded],
      unpaidStatuses: [STATUS.pending],
      failedStatuses: [STATUS.failed],
    },
    secrets: ["uugate-old-secret", "uugate-new-secret", "uugate-other-secret"],
    sample: { currency: "USDT", network: "TRON" },
    signatureHeader: "x-callback-signature",
    object: (sample) => ({
      event: "payin",
      orderNo: sample.id,
      merchantOrderNo: sample.reference,
      chainCode: sample.network ?? null,
      tokenSymbol: sample.currency,
      amount: sample.amount,
      status: STATUS[sample.status],
      address: sample.providerKey,
      paidAt: sample.paidAt,
    }),
    unknown: { event: "payout", orderNo: "1" },
    headers: createCallbackHeaders,
  }),
];
