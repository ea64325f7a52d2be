import { LosslessNumber, stringify } from "lossless-json";
import { type Sample, type SignedRequest, type SourceSettings, UnsupportedSampleError } from "../provider.js";
import { createJsonRequest, writeMinorUnits } from "../shared/sample.js";
import { type CaptureMode, EXPONENT_OVERRIDES } from "./read.js";
import { computeSignature, type NotificationItem } from "./verify.js";

export function signSample(sample: Sample, source: SourceSettings, capture: CaptureMode, key: Buffer): SignedRequest {
  const { currency, status } = sample;
  if (status === "pending" && capture === "automatic")
    throw new UnsupportedSampleError("With automatic capture, Adyen sends no webhook for a pending payment.");
  const value = writeMinorUnits(sample, EXPONENT_OVERRIDES[currency]);

  const paymentId = sample.id.padStart(16, "0");
  const authorisation: NotificationItem = {
    pspReference: paymentId,
    merchantAccountCode: source.account,
    merchantReference: sample.reference ?? "",
    amount: { value, currency },
    eventCode: "AUTHORISATION",
    success: String(status !== "failed"),
    operations: ["CANCEL", "CAPTURE", "REFUND"],
  };
  const items = [authorisation];
  if (status === "succeeded" && capture === "manual")
    items.push({ ...authorisation, pspReference: `C${paymentId}`, originalReference: paymentId, eventCode: "CAPTURE" });

  const notificationItems = items.map((item) => ({
    NotificationRequestItem: {
      ...item,
      amount: { value: new LosslessNumber(value), currency },
      eventDate: new Date(sample.paidAt).toISOString(),
      paymentMethod: "visa",
      additionalData: { hmacSignature: computeSignature(item, key).toString("base64") },
    },
  }));
  const body = Buffer.from(stringify({ live: String(source.mode === "live"), notificationItems }) as string);
  return createJsonRequest(paymentId, body);
}
