import type { SignedRequest } from "../../../../src/providers/provider.js";
import type { ProviderFixture } from "../provider-fixture.js";
import { ACCOUNT, createAdyenAdapter, createItem, createNotification, getItems } from "./events.js";

function withLastItem(request: SignedRequest, changes: Record<string, unknown>): SignedRequest {
  const items = getItems(request);
  return { ...request, ...createNotification(...items.slice(0, -1), { ...items.at(-1), ...changes }) };
}

const createFixture = (capture: string): ProviderFixture => ({
  name: `adyen (${capture} capture)`,
  open: async () => ({
    secrets: ["0A".repeat(32), "1b".repeat(32), "2C".repeat(32)],
    createSource: (secrets) => ({ provider: "adyen", secrets, account: ACCOUNT, capture }),
    sign: (sample, secret, now) => createAdyenAdapter({ secrets: [secret], capture }).sign(sample, now),
    tamper: (request) => withLastItem(request, { amount: { value: 987654321, currency: "EUR" } }),
    createMalformedRequests(request) {
      const validSignature = getItems(request).at(-1).additionalData.hmacSignature;
      const signatures = [
        undefined,
        "",
        validSignature.slice(4),
        `${validSignature}AAAA`,
        "!".repeat(validSignature.length),
        7,
      ];
      return [
        ...signatures.map((hmacSignature) => withLastItem(request, { additionalData: { hmacSignature } })),
        { ...request, ...createNotification() },
      ];
    },
    createUnknownEvent: (secret) => ({
      ...createNotification(createItem({ eventCode: "SOMETHING_NEW" }, secret)),
      paymentId: "",
    }),
  }),
});

export const providerFixtures: ProviderFixture[] = [createFixture("automatic"), createFixture("manual")];
