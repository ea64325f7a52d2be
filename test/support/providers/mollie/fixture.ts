import { createHmac } from "node:crypto";
import { mollie } from "../../../../src/providers/mollie/index.js";
import type { SignedRequest } from "../../../../src/providers/provider.js";
import { createAdapter, NOW, toIsoTime } from "../adapter.js";
import type { ProviderFixture } from "../provider-fixture.js";
import { KEY, startMollieMock } from "./mock.js";

const HEADER = "x-mollie-signature";

export function signMollieEvent(event: object, secret: string): SignedRequest {
  const body = Buffer.from(JSON.stringify({ resource: "event", createdAt: toIsoTime(NOW), ...event }));
  const headers = { [HEADER]: `sha256=${createHmac("sha256", secret).update(body).digest("hex")}` };
  return { headers, query: "", body, paymentId: "" };
}

export const createClassicRequest = (id: string): SignedRequest => ({
  headers: { "content-type": "application/x-www-form-urlencoded" },
  query: "",
  body: Buffer.from(`id=${id}`),
  paymentId: id,
});

const createFixture = (payload: "full" | "simple"): ProviderFixture => ({
  name: `mollie, ${payload} payloads`,
  async open() {
    const mock = await startMollieMock();
    return {
      secrets: ["mollie-old-secret", "mollie-new-secret", "mollie-other-secret"],
      createSource: (secrets) => ({ provider: "mollie", secrets, api: { key: KEY, url: mock.url } }),
      sign(sample, secret, now) {
        const request = createAdapter(mollie, { secrets: [secret] }).sign(sample, now);
        const { _embedded, ...event } = JSON.parse(request.body.toString());
        if (mock.entities.get(request.paymentId)?.status !== "paid") mock.put(_embedded.entity);
        return payload === "full" ? request : { ...signMollieEvent(event, secret), paymentId: request.paymentId };
      },
      tamper: (request) => ({ ...request, body: Buffer.from(request.body.toString().replaceAll("tr_", "tr_9")) }),
      createMalformedRequests(request) {
        const { [HEADER]: good = "", ...headers } = request.headers;
        const invalidValues = ["", "sha256=", good.slice(0, -1), `${good}0`, `sha256=${"z".repeat(64)}`, ","];
        return [headers, ...invalidValues.map((value) => ({ ...headers, [HEADER]: value }))].map((headers) => ({
          ...request,
          headers,
        }));
      },
      createUnknownEvent: (secret) =>
        signMollieEvent({ id: "event_payout", type: "payout.completed", entityId: "payout_1" }, secret),
      close: mock.close,
    };
  },
});

export const providerFixtures: ProviderFixture[] = [createFixture("full"), createFixture("simple")];
