import type { SignedRequest } from "../../../../src/providers/provider.js";
import type { OpenFixture, ProviderFixture } from "../provider-fixture.js";
import { createStripeAdapter } from "./adapter.js";
import { createEvent, signStripeEvent } from "./objects.js";

function withSignature(request: SignedRequest, header: string | undefined): SignedRequest {
  const { "stripe-signature": _, ...headers } = request.headers;
  return { ...request, headers: header === undefined ? headers : { ...headers, "stripe-signature": header } };
}

function openFixture(options: Record<string, unknown>): OpenFixture {
  return {
    secrets: ["whsec_oldStripeSecret0001", "whsec_newStripeSecret0002", "whsec_strangerSecret00003"],
    createSource: (secrets) => ({ provider: "stripe", secrets, ...options }),
    sign: (sample, secret, now) => createStripeAdapter({ ...options, secrets: [secret] }).sign(sample, now),
    tamper: (request) => ({
      ...request,
      body: Buffer.from(request.body.toString().replace('"amount_total":', '"amount_total":9')),
    }),
    createMalformedRequests(request) {
      const [time, signature = ""] = String(request.headers["stripe-signature"]).split(",");
      return [
        undefined,
        "",
        time,
        signature,
        `t=soon,${signature}`,
        `${time},${signature.slice(0, -2)}`,
        `${time},${signature}00`,
        `${time},v1=${"z".repeat(64)}`,
        `${time},${signature.replace("v1", "v0")}`,
      ].map((header) => withSignature(request, header));
    },
    createUnknownEvent: (secret, now) => ({
      ...signStripeEvent(createEvent("customer.created", { id: "cus_1" }, { at: now }), now, secret),
      paymentId: "",
    }),
  };
}

export const providerFixtures: ProviderFixture[] = [
  { name: "Stripe", open: async () => openFixture({}) },
  { name: "Stripe, with the reference in metadata", open: async () => openFixture({ reference: "metadata.order" }) },
];
