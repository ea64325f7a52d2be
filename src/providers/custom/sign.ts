import { randomUUID } from "node:crypto";
import { formatAmount } from "../../domain/money/amount.js";
import { type Sample, type SignedRequest, type SourceSettings, UnsupportedSampleError } from "../provider.js";
import { writeMinorUnits } from "../shared/sample.js";
import { type FieldName, type Format, getExponent } from "./format.js";
import { computeSignature, type Scheme } from "./scheme.js";

const STATUS_OPTIONS = { succeeded: "paidStatuses", pending: "unpaidStatuses", failed: "failedStatuses" } as const;

export function signSample(
  scheme: Scheme,
  source: Format & SourceSettings,
  sample: Sample,
  now: number,
): SignedRequest {
  const body = Buffer.from(JSON.stringify(createPayload(source, sample)));
  const headers: Record<string, string> = { "content-type": "application/json" };
  for (const name of scheme.signedHeaders) headers[name] ??= randomUUID();
  const times = { s: String(Math.floor(now / 1000)), ms: String(now), iso: new Date(now).toISOString() };
  const timestamp = scheme.timestamp ? times[scheme.timestamp.unit] : "";
  if (scheme.timestamp) headers[scheme.timestamp.header] = scheme.timestamp.prefix + timestamp;
  const signature = computeSignature(scheme, scheme.keys[0] as Buffer, { headers, timestamp, body });
  const timestampItem =
    scheme.timestamp?.header === scheme.header ? `${headers[scheme.header]}${scheme.separator}` : "";
  headers[scheme.header] = timestampItem + scheme.prefix + signature.toString(scheme.encoding);
  return { headers, query: "", body, paymentId: sample.id };
}

function createPayload(source: Format & SourceSettings, sample: Sample): object {
  const { fields } = source;
  const { amount, currency } = sample;
  const list = STATUS_OPTIONS[sample.status];
  const status = source[list][0];
  if (status === undefined)
    throw new UnsupportedSampleError(`The source has no ${list} to make a ${sample.status} payment with.`);
  if (source.currency && source.currency !== currency)
    throw new UnsupportedSampleError(`The source takes only ${source.currency}.`);
  for (const name of ["reference", "network", "providerKey"] as const)
    if (sample[name] && !fields[name])
      throw new UnsupportedSampleError(`The source has no fields.${name} to put the ${name} in.`);

  const isMajor = source.amountUnit === "major";
  // The type comes first, since a provider's status may be its event type.
  const values: Record<FieldName, unknown> = {
    type: source.paymentTypes?.[0] ?? "payment",
    id: sample.id,
    status,
    amount: isMajor ? formatAmount(amount, currency) : writeMinorUnits(sample, getExponent(source, currency)),
    currency,
    network: sample.network ?? null,
    reference: sample.reference,
    providerKey: sample.providerKey,
    paidAt: new Date(sample.paidAt).toISOString(),
    txHash: undefined,
    account: source.account ?? "test-account",
    livemode: source.mode === "live",
    email: sample.email,
  };
  const object = Object.create(null);
  for (const [name, value] of Object.entries(values)) {
    const path = fields[name as FieldName];
    if (path && value !== undefined) setAtPath(object, path.split("."), value);
  }
  return object;
}

function setAtPath(parent: Record<string, unknown>, [key = "", ...rest]: string[], value: unknown): void {
  if (rest.length === 0) parent[key] = value;
  else {
    parent[key] ??= /^\d+$/.test(rest[0] as string) ? [] : Object.create(null);
    setAtPath(parent[key] as Record<string, unknown>, rest, value);
  }
}
