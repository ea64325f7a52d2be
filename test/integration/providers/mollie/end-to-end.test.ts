import { expect, test } from "vitest";
import { NOW, toIsoTime } from "../../../support/providers/adapter.js";
import { describeFetchScenarios, type PaymentScenario } from "../../../support/providers/fetch-scenarios.js";
import { createClassicRequest, signMollieEvent } from "../../../support/providers/mollie/fixture.js";
import {
  createChargeback,
  createPayment,
  createRefund,
  KEY,
  PROFILE,
  startMollieMock,
  toEuros,
} from "../../../support/providers/mollie/mock.js";

const SECRET = "mollie-secret";

async function createScenario(secrets?: string[]): Promise<PaymentScenario> {
  const mock = await startMollieMock();
  const createWebhook = (type: string, entityId: string, paymentId = "tr_1") =>
    secrets
      ? signMollieEvent({ id: `event_${type}${entityId}`, type, entityId }, SECRET)
      : createClassicRequest(paymentId);
  const putPayment = (type: string, entity: ReturnType<typeof createPayment>) => {
    mock.put(entity);
    return createWebhook(type, entity.id);
  };
  const amount = toEuros("50.00");
  return {
    mock,
    source: { provider: "mollie", secrets, account: PROFILE, api: { key: KEY, url: mock.url } },
    paymentId: "tr_1",
    pending: () =>
      putPayment("payment.authorized", createPayment("tr_1", { amount, status: "authorized", paidAt: null })),
    paid: (profileId = PROFILE) => putPayment("payment.paid", createPayment("tr_1", { amount, profileId })),
    refunded: (id, value) => putPayment("refund.refunded", createRefund(`re_${id}`, "tr_1", value)),
    disputed: () => putPayment("chargeback.received", createChargeback("chb_1", "tr_1", "50.00")),
    won: () =>
      putPayment("chargeback.reversed", createChargeback("chb_1", "tr_1", "50.00", { reversedAt: toIsoTime(NOW) })),
    unknown: () => createWebhook("payment.paid", "tr_2", "tr_2"),
  };
}

describeFetchScenarios("Mollie, classic", createScenario, (openScenario) => {
  test("a burst of unknown ids is rate-limited and stores nothing", { timeout: 30_000 }, async () => {
    const { app, send, paid } = await openScenario();
    const replies = await Promise.all(
      Array.from({ length: 610 }, (_, n) => app.postWebhook(createClassicRequest(`pl_${n}`))),
    );
    const refused = replies.filter(({ status }) => status !== 200);
    expect(refused.map(({ status, headers }) => [status, headers.has("retry-after")])).toEqual(
      Array(10).fill([503, true]),
    );
    await app.advanceClock(1000);
    await send(paid());
    expect(app.delivered).toHaveLength(1);
    expect(await app.countRows()).toMatchObject({ events: 1, reviews: 0 });
  });
});

describeFetchScenarios(
  "Mollie, signed",
  () => createScenario([SECRET]),
  (openScenario) => {
    test("a total in one event and the same refund in another count once, with no call to the API", async () => {
      const { mock, send, credits } = await openScenario();
      const createFullEvent = (type: string, entity: { id: string }) =>
        signMollieEvent({ id: `event_${type}`, type, entityId: entity.id, _embedded: { entity } }, SECRET);
      mock.calls.length = 0;
      await send(createFullEvent("refund.refunded", createRefund("re_1", "tr_1", "10.00")));
      await send(
        createFullEvent(
          "payment.paid",
          createPayment("tr_1", { amount: toEuros("50.00"), amountRefunded: toEuros("10.00") }),
        ),
      );
      expect([await credits(), mock.calls]).toEqual(["400", []]);
    });
  },
);
