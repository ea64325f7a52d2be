import { type KeyObject, randomUUID, sign as signRsa } from "node:crypto";
import { formatAmount } from "../../domain/money/amount.js";
import { type Sample, type SignedRequest, type SourceSettings, UnsupportedSampleError } from "../provider.js";
import type { ReferenceField } from "./facts.js";
import { ALGORITHM, getSignedText } from "./verify.js";

/** Selects the source's `testKey`. It is never requested. */
export const TEST_CERTIFICATE_URL = "https://api.sandbox.paypal.com/v1/notifications/certs/paidonce-test-key";

const STATUSES = { succeeded: "COMPLETED", pending: "PENDING", failed: "DECLINED" } as const;
// PayPal takes no decimals in these, although ISO 4217 gives them two.
const ZERO_DECIMAL_CURRENCIES = ["HUF", "TWD"];

interface Signer extends SourceSettings {
  reference: ReferenceField;
  testKey: KeyObject | undefined;
}

export function signSample(sample: Sample, signer: Signer, now: number): SignedRequest {
  const { secrets, account, reference, testKey } = signer;
  if (!testKey)
    throw new UnsupportedSampleError(
      "Only PayPal can sign its events. Pay in its sandbox, or give a source with mode: test a `testKey` of your own.",
    );
  const { id, amount, currency } = sample;
  const value = ZERO_DECIMAL_CURRENCIES.includes(currency) ? amount : formatAmount(amount, currency);
  const status = STATUSES[sample.status];
  const time = new Date(now).toISOString();
  const event = {
    id: `WH-${id}-${status}`,
    event_version: "1.0",
    create_time: time,
    resource_type: "capture",
    resource_version: "2.0",
    event_type: `PAYMENT.CAPTURE.${status}`,
    resource: {
      id,
      status,
      amount: { currency_code: currency, value },
      [reference]: sample.reference,
      payee: { merchant_id: account },
      create_time: new Date(sample.paidAt).toISOString(),
    },
  };
  const body = Buffer.from(JSON.stringify(event));
  const transmissionId = randomUUID();
  const signature = signRsa("sha256", getSignedText(transmissionId, time, secrets[0] as string, body), testKey);
  return {
    headers: {
      "content-type": "application/json",
      "paypal-auth-algo": ALGORITHM,
      "paypal-cert-url": TEST_CERTIFICATE_URL,
      "paypal-transmission-id": transmissionId,
      "paypal-transmission-sig": signature.toString("base64"),
      "paypal-transmission-time": time,
    },
    query: "",
    body,
    paymentId: id,
    caveat: `A PayPal event only names a capture. Unless the source's API knows ${id}, it ends in a lookup_failed review.`,
  };
}
