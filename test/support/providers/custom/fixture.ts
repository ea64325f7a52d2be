import { createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { toMinorUnits } from "../../../../src/domain/money/amount.js";
import type { Sample, SignedRequest } from "../../../../src/providers/provider.js";
import type { OpenFixture, ProviderFixture } from "../provider-fixture.js";
import { startLookupMock } from "./mock.js";

interface Variant extends Pick<OpenFixture, "secrets" | "sample"> {
  name: string;
  options: Record<string, unknown>;
  signatureHeader: string;
  object(sample: Sample): object;
  unknown: object;
  headers(body: string, secret: string, now: number): Record<string, string>;
}

export function withHeader(createRequest: SignedRequest, name: string, value: string | undefined): SignedRequest {
  const { [name]: _, ...headers } = createRequest.headers;
  return { ...createRequest, headers: value === undefined ? headers : { ...headers, [name]: value } };
}

export function createMalformedSignatures(createRequest: SignedRequest, name: string): SignedRequest[] {
  const validValue = createRequest.headers[name] as string;
  const invalidValues = [
    validValue.slice(0, -4),
    `${validValue}0000`,
    `${validValue.slice(0, -8)}????????`,
    `${validValue.slice(0, -2)}éé`,
  ];
  return [undefined, "", "x", ...invalidValues].map((value) => withHeader(createRequest, name, value));
}

/** A fixture for a provider whose API is the merchant's lookup. It signs without our own signer. */
export function createLookupFixture({ name, options, secrets, sample, ...wire }: Variant): ProviderFixture {
  const createRequest = (json: string, secret: string, now: number, paymentId: string): SignedRequest => ({
    headers: { "content-type": "application/json", ...wire.headers(json, secret, now) },
    query: "",
    body: Buffer.from(json),
    paymentId,
  });
  return {
    name,
    async open() {
      const mock = await startLookupMock();
      const succeeded = new Set<string>();
      return {
        secrets,
        sample,
        createSource: (given) => ({ ...options, secrets: given, lookup: mock.lookup }),
        sign(signedRequest, secret, now) {
          const { id, reference, paidAt } = signedRequest;
          const json = JSON.stringify(wire.object(signedRequest));
          if (!succeeded.has(id)) mock.payments.set(id, { id, reference, at: paidAt, json });
          if (signedRequest.status === "succeeded") succeeded.add(id);
          return createRequest(json, secret, now, id);
        },
        tamper: (signed) => ({
          ...signed,
          body: Buffer.from(String(signed.body).replace('"amount":"', '"amount":"9')),
        }),
        createMalformedRequests: (signed) => createMalformedSignatures(signed, wire.signatureHeader),
        createUnknownEvent: (secret, now) => createRequest(JSON.stringify(wire.unknown), secret, now, ""),
        close: mock.close,
      };
    },
  };
}

const createSecret = (statusValue: string): string =>
  `whsec_${Buffer.from(`${statusValue}-standard-webhooks-key`).toString("base64")}`;

export const standardOptions = {
  provider: "custom",
  preset: "standard-webhooks",
  fields: {
    id: "data.id",
    status: "data.status",
    amount: "data.amount",
    currency: "data.currency",
    reference: "data.metadata.order",
    providerKey: "data.items.0.price",
    paidAt: "data.paid_at",
    email: "data.email",
  },
  amountUnit: "major",
  paymentTypes: ["payment.updated"],
  paidStatuses: ["succeeded"],
  unpaidStatuses: ["pending"],
  failedStatuses: ["failed"],
};

export const providerFixtures: ProviderFixture[] = [
  createLookupFixture({
    name: "custom (Standard Webhooks)",
    options: standardOptions,
    secrets: [createSecret("old"), createSecret("new"), createSecret("other")],
    signatureHeader: "webhook-signature",
    object: ({ id, status, amount, currency, reference, providerKey, paidAt, email }) => ({
      type: "payment.updated",
      data: {
        ...{ id, status, amount, currency, email },
        metadata: { order: reference },
        items: [{ price: providerKey }],
        paid_at: new Date(paidAt).toISOString(),
      },
    }),
    unknown: { type: "contact.created", data: { id: "1" } },
    headers: (body, secret, now) => ({
      "webhook-id": `msg_${now}`,
      "webhook-timestamp": String(Math.floor(now / 1000)),
      "webhook-signature": new Webhook(secret).sign(`msg_${now}`, new Date(now), body),
    }),
  }),
  createLookupFixture({
    name: "custom (time and signature in one header)",
    options: {
      provider: "custom",
      signature: {
        header: "X-Signature",
        separator: ";",
        prefix: "h1=",
        signed: "{timestamp}:{body}",
        hash: "sha512",
        timestamp: { header: "X-Signature", prefix: "ts=", unit: "s" },
      },
      fields: {
        ...{ type: "kind", id: "id", status: "state", amount: "amount", currency: "currency" },
        ...{ reference: "order", providerKey: "link", paidAt: "time", email: "email" },
      },
      amountUnit: 3,
      paymentTypes: ["payment"],
      paidStatuses: [2],
      unpaidStatuses: [1],
      failedStatuses: [0],
    },
    secrets: ["custom-old-secret", "custom-new-secret", "custom-other-secret"],
    signatureHeader: "x-signature",
    object: ({ id, status, amount, currency, reference, providerKey, paidAt, email }) => ({
      ...{ kind: "payment", id, currency, order: reference, link: providerKey, time: paidAt, email },
      state: ["failed", "pending", "succeeded"].indexOf(status),
      amount: toMinorUnits(amount, 3),
    }),
    unknown: { kind: "payout", id: "1" },
    headers(body, secret, now) {
      const seconds = Math.floor(now / 1000);
      const digest = createHmac("sha512", secret).update(`${seconds}:${body}`).digest("hex");
      return { "x-signature": `ts=${seconds};h1=${digest}` };
    },
  }),
];
