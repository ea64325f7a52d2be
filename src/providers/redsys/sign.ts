import { hash } from "node:crypto";
import { getCurrencyNumber } from "../../domain/money/currency.js";
import { type Sample, type SignedRequest, UnsupportedSampleError } from "../provider.js";
import { writeMinorUnits } from "../shared/sample.js";
import type { Terminal } from "./read.js";
import { computeSignature, ORDER_NUMBER, type Version } from "./verify.js";

const RESPONSES = { succeeded: "0000", pending: "9930", failed: "0190" };

export function signSample(sample: Sample, source: Terminal, secret: string, version: Version): SignedRequest {
  const currency = getCurrencyNumber(sample.currency);
  if (!currency) throw new UnsupportedSampleError(`Redsys cannot charge in ${sample.currency}.`);
  const order = getOrderNumber(sample, source);
  const [year, month, day, hour, minute] = new Date(sample.paidAt).toISOString().split(/\D/);
  const parameters = Buffer.from(
    JSON.stringify({
      Ds_Date: `${day}%2F${month}%2F${year}`,
      Ds_Hour: `${hour}%3A${minute}`,
      Ds_Amount: writeMinorUnits(sample),
      Ds_Currency: currency,
      Ds_Order: order,
      Ds_MerchantCode: source.account ?? "999008881",
      Ds_Terminal: String(source.terminal ?? 1).padStart(3, "0"),
      Ds_Response: RESPONSES[sample.status],
      Ds_TransactionType: "0",
      Ds_MerchantData: source.reference === "Ds_Order" ? "" : encodeFormValue(sample.reference ?? ""),
      Ds_AuthorisationCode: sample.status === "succeeded" ? sample.id.slice(-6).padStart(6, "0") : "",
    }),
  ).toString("base64");
  const signature = computeSignature(version, secret, order, parameters).toString("base64url");
  const form = new URLSearchParams({
    Ds_SignatureVersion: version,
    Ds_MerchantParameters: parameters,
    Ds_Signature: version === "HMAC_SHA512_V2" ? signature : signature.padEnd(Math.ceil(signature.length / 4) * 4, "="),
  });
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return { headers, query: "", body: Buffer.from(String(form)), paymentId: order };
}

const encodeFormValue = (text: string): string => String(new URLSearchParams({ "": text })).slice(1);

function getOrderNumber({ id, reference }: Sample, source: Terminal): string {
  if (source.reference === "Ds_Order" && reference !== undefined) {
    if (ORDER_NUMBER.test(reference)) return reference;
    throw new UnsupportedSampleError(
      "The reference is Redsys's order number: 4 digits, then up to 8 letters or digits, such as 1042AB7. " +
        "For other references, set the source's `reference: Ds_MerchantData`.",
    );
  }
  if (ORDER_NUMBER.test(id)) return id;
  return id.slice(-4).padStart(4, "0") + hash("sha256", id).slice(0, 8);
}
