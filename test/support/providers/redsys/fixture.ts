import type { SignedRequest } from "../../../../src/providers/provider.js";
import type { Version } from "../../../../src/providers/redsys/verify.js";
import type { ProviderFixture } from "../provider-fixture.js";
import { createNotification, createRedsysAdapter, deriveSecret, getFormFields } from "./events.js";

function withField(request: SignedRequest, name: string, value: string): SignedRequest {
  return { ...request, body: Buffer.from(String(new URLSearchParams({ ...getFormFields(request), [name]: value }))) };
}

// With the default, `reference: Ds_Order`, a reference is the payment's id: two payments could not share one.
function createFixture(version: Version): ProviderFixture {
  const options = { account: "999008881", terminal: 1, reference: "Ds_MerchantData" };
  return {
    name: `redsys (${version})`,
    open: async () => ({
      secrets: [deriveSecret("old"), deriveSecret("new"), deriveSecret("stranger")],
      createSource: (secrets) => ({ provider: "redsys", secrets, ...options }),
      sign: (sample, secret, now) =>
        createRedsysAdapter({ ...options, secrets: [secret], signatureVersions: [version] }).sign(sample, now),
      tamper(request) {
        const data = JSON.parse(atob(getFormFields(request).Ds_MerchantParameters));
        return withField(
          request,
          "Ds_MerchantParameters",
          btoa(JSON.stringify({ ...data, Ds_Amount: `1${data.Ds_Amount}` })),
        );
      },
      createMalformedRequests(request) {
        const validValue = getFormFields(request).Ds_Signature;
        return [
          ...["", validValue.slice(4), `AAAA${validValue}`, "!".repeat(validValue.length)].map((invalidValues) =>
            withField(request, "Ds_Signature", invalidValues),
          ),
          withField(request, "Ds_SignatureVersion", "NONE"),
          withField(request, "Ds_MerchantParameters", "not-json"),
        ];
      },
      createUnknownEvent: (secret) => ({
        ...createNotification({ Ds_TransactionType: "44" }, secret, version),
        paymentId: "",
      }),
    }),
  };
}

export const providerFixtures: ProviderFixture[] = [createFixture("HMAC_SHA256_V1"), createFixture("HMAC_SHA512_V2")];
