import { UnsupportedSampleError } from "../../../../src/providers/provider.js";
import { createMalformedSignatures } from "../custom/fixture.js";
import type { ProviderFixture } from "../provider-fixture.js";
import { createWebhook, signEvent, startPayRequestMock } from "./mock.js";

export const providerFixtures: ProviderFixture[] = [
  {
    name: "payrequest",
    async open() {
      const mock = await startPayRequestMock();
      return {
        secrets: ["payrequest-old-secret", "payrequest-new-secret", "payrequest-other-secret"],
        createSource: (secrets) => ({ provider: "payrequest", secrets, api: mock.api }),
        sign({ status, ...payment }, secret, now) {
          if (status !== "succeeded")
            throw new UnsupportedSampleError("PayRequest sends webhooks only for payments that succeeded.");
          mock.add(payment);
          return createWebhook(payment, secret, now);
        },
        tamper: (request) => ({
          ...request,
          body: Buffer.from(String(request.body).replace('"amount":', '"amount":9')),
        }),
        createMalformedRequests: (request) => createMalformedSignatures(request, "x-payrequest-signature"),
        createUnknownEvent: (secret, now) =>
          signEvent({ event: "something.new", timestamp: new Date(now).toISOString(), data: { id: 1 } }, secret),
        close: mock.close,
      };
    },
  },
];
