import { expect, test } from "vitest";
import { describeFetchScenarios } from "../../../support/providers/fetch-scenarios.js";
import { createNotification } from "../../../support/providers/mercadopago/fixture.js";
import {
  ACCOUNT,
  createMercadoPagoPayment,
  startMercadoPagoMock,
  TOKEN,
  toJsonNumber,
} from "../../../support/providers/mercadopago/mock.js";

const SECRET = "mercadopago-secret";

async function createScenario() {
  const mock = await startMercadoPagoMock();
  const refunds: object[] = [];
  const putPayment = (fields: object, id = "1") => {
    mock.put(createMercadoPagoPayment(id, { transaction_amount: 50, currency_id: "EUR", refunds, ...fields }));
    return createNotification(id, SECRET);
  };
  return {
    mock,
    put: putPayment,
    source: { provider: "mercadopago", secrets: [SECRET], account: ACCOUNT, api: { key: TOKEN, url: mock.url } },
    paymentId: "1",
    pending: () => putPayment({ status: "in_process", date_approved: null }),
    paid: (payee = ACCOUNT) => putPayment({ collector_id: payee && toJsonNumber(payee) }),
    refunded(id: string, amount: string) {
      refunds.push({ id: toJsonNumber(id), amount: toJsonNumber(amount), status: "approved" });
      return putPayment({ status: amount === "50.00" ? "refunded" : "approved" });
    },
    disputed: () => putPayment({ status: "charged_back", status_detail: "in_process" }),
    won: () => putPayment({ status: "charged_back", status_detail: "reimbursed" }),
    unknown: () => createNotification("123456", SECRET),
  };
}

describeFetchScenarios("Mercado Pago", createScenario, (openScenario) => {
  test("of three payments with one reference, the first approved pays and the second is held", async () => {
    const { app, send, put: putPayment } = await openScenario();
    for (const request of [putPayment({ status: "rejected" }, "1"), putPayment({}, "2"), putPayment({}, "3")])
      await send(request);
    expect(app.delivered).toMatchObject([{ payment: { id: "2" } }]);
    expect(await app.getReviewReasons()).toEqual(["already_paid"]);
  });

  test("a closed chargeback's review does not claim that it was won", async () => {
    const { app, send, put: putPayment } = await openScenario();
    await send(putPayment({ status: "charged_back", status_detail: "settled" }));
    expect(app.delivered).toEqual([]);
    expect(JSON.stringify(await app.listOpenReviews())).toContain("Accept only if");
  });
});
