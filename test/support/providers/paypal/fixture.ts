import { sign } from "node:crypto";
import { crc32 } from "node:zlib";
import { formatAmount } from "../../../../src/domain/money/amount.js";
import type { SignedRequest } from "../../../../src/providers/provider.js";
import { NOW, toIsoTime } from "../adapter.js";
import type { ProviderFixture } from "../provider-fixture.js";
import { keys } from "./certificate.js";
import { ACCOUNT, CERTIFICATE_PATH, createCapture, startPayPalMock } from "./mock.js";

const STATUSES = { succeeded: "COMPLETED", pending: "PENDING", failed: "DECLINED" };

/** The certificate's URL is PayPal's, as it must be. A source whose `api.url` is the mock loads it from there. */
export function signPayPalEvent(event: object, webhookId: string, now = NOW): SignedRequest {
  const body = Buffer.from(JSON.stringify(event));
  const text = ["tx-1", toIsoTime(now), webhookId, crc32(body)].join("|");
  const headers = {
    "paypal-auth-algo": "SHA256withRSA",
    "paypal-cert-url": `https://api.paypal.com${CERTIFICATE_PATH}`,
    "paypal-transmission-id": "tx-1",
    "paypal-transmission-time": toIsoTime(now),
    "paypal-transmission-sig": sign("sha256", Buffer.from(text), keys.privateKey).toString("base64"),
  };
  return { headers, query: "", body, paymentId: "" };
}

export const providerFixtures: ProviderFixture[] = [
  {
    name: "paypal",
    async open() {
      const mock = await startPayPalMock();
      return {
        secrets: ["1OLD5875FF6516633", "2NEW5875FF6516633", "3OTHER75FF6516633"],
        createSource: (secrets) => ({ provider: "paypal", secrets, account: ACCOUNT, api: mock.api }),
        sign({ id, amount, currency, reference, paidAt, ...sample }, secret, now) {
          const status = STATUSES[sample.status];
          const money = { currency_code: currency, value: formatAmount(amount, currency) };
          const resource = createCapture(id, {
            status,
            amount: money,
            custom_id: reference,
            create_time: toIsoTime(paidAt),
          });
          if (mock.objects.get(`/v2/payments/captures/${id}`)?.status !== "COMPLETED") mock.putCapture(resource);
          const event = mock.emit(`PAYMENT.CAPTURE.${status}`, resource, paidAt);
          return { ...signPayPalEvent({ ...event, id: `WH-${id}-${status}` }, secret, now), paymentId: id };
        },
        tamper: (request) => ({
          ...request,
          body: Buffer.from(request.body.toString().replace('"value":"', '"value":"9')),
        }),
        createMalformedRequests(request) {
          const validValue = request.headers["paypal-transmission-sig"] ?? "";
          const names = Object.keys(request.headers);
          const without = names.map((name) => Object.entries(request.headers).filter(([other]) => other !== name));
          const invalidValues = [
            "",
            validValue.slice(0, 100),
            validValue + validValue,
            "*".repeat(344),
            `${"/".repeat(342)}==`,
          ];
          return [
            ...without.map((entries) => Object.fromEntries(entries)),
            ...invalidValues.map((value) => ({ ...request.headers, "paypal-transmission-sig": value })),
            { ...request.headers, "paypal-auth-algo": "SHA1withRSA" },
          ].map((headers) => ({ ...request, headers }));
        },
        createUnknownEvent: (secret, now) =>
          signPayPalEvent({ id: "WH-X", event_type: "CATALOG.PRODUCT.CREATED", resource: {} }, secret, now),
        close: mock.close,
      };
    },
  },
];
