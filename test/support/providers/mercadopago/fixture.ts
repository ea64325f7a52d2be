import { createHmac } from "node:crypto";
import { mercadopago } from "../../../../src/providers/mercadopago/index.js";
import type { SignedRequest } from "../../../../src/providers/provider.js";
import { createAdapter, toIsoTime } from "../adapter.js";
import type { ProviderFixture } from "../provider-fixture.js";
import { ACCOUNT, createMercadoPagoPayment, startMercadoPagoMock, TOKEN, toJsonNumber } from "./mock.js";

const STATUSES = { succeeded: "approved", pending: "in_process", failed: "rejected" };

export function createNotification(id: string, secret: string, type = "payment"): SignedRequest {
  const v1 = createHmac("sha256", secret).update(`id:${id};request-id:req-1;ts:1773480600;`).digest("hex");
  return {
    headers: { "x-request-id": "req-1", "x-signature": `ts=1773480600,v1=${v1}` },
    query: `data.id=${id}&type=${type}`,
    body: Buffer.from(JSON.stringify({ id: 771200345, type, action: "payment.created", data: { id } })),
    paymentId: id,
  };
}

export const providerFixtures: ProviderFixture[] = [
  {
    name: "mercadopago",
    async open() {
      const mock = await startMercadoPagoMock();
      const api = { key: TOKEN, url: mock.url };
      return {
        secrets: ["mercadopago-old-secret", "mercadopago-new-secret", "mercadopago-other-secret"],
        createSource: (secrets) => ({ provider: "mercadopago", secrets, account: ACCOUNT, api }),
        sign(sample, secret, now) {
          const fields = {
            status: STATUSES[sample.status],
            external_reference: sample.reference ?? null,
            transaction_amount: toJsonNumber(sample.amount),
            currency_id: sample.currency,
            date_approved: sample.status === "succeeded" ? toIsoTime(sample.paidAt) : null,
            date_last_updated: toIsoTime(now),
            payer: { email: sample.email ?? null },
          };
          if (mock.payments.get(sample.id)?.status !== "approved")
            mock.put(createMercadoPagoPayment(sample.id, fields));
          return createAdapter(mercadopago, { secrets: [secret], api }).sign(sample, now);
        },
        tamper: (request) => ({ ...request, query: request.query.replace("data.id=", "data.id=9") }),
        createMalformedRequests(request) {
          const { "x-signature": good = "", ...headers } = request.headers;
          const [ts, v1] = good.split(",");
          const bad = ["", ts, v1, good.slice(0, -1), `${good}0`, `${ts},v1=${"z".repeat(64)}`, `ts=now,${v1}`];
          const variants = [headers, ...bad.map((value = "") => ({ ...headers, "x-signature": value }))];
          return variants.map((headers) => ({ ...request, headers }));
        },
        createUnknownEvent: (secret) => createNotification("4711", secret, "topic_merchant_order_wh"),
        close: mock.close,
      };
    },
  },
];
