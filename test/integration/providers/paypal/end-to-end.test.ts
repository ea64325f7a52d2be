import { expect, test } from "vitest";
import { createJsonResponse } from "../../../support/mock-server.js";
import { describeFetchScenarios } from "../../../support/providers/fetch-scenarios.js";
import { signPayPalEvent } from "../../../support/providers/paypal/fixture.js";
import {
  ACCOUNT,
  createCapture,
  createDispute,
  createRefund,
  createResolution,
  startPayPalMock,
  toEuros,
} from "../../../support/providers/paypal/mock.js";

const WEBHOOK = "8PT597110X687430L";

async function createScenario() {
  const mock = await startPayPalMock();
  const webhook = (type: string, resource: object) => signPayPalEvent(mock.emit(type, resource), WEBHOOK);
  const putCapture = (status: string, fields = {}) => {
    const resource = createCapture("C1", { status, amount: toEuros("50.00"), ...fields });
    mock.putCapture(resource);
    return resource;
  };
  const disputed = (fields = {}, amount = "50.00") => {
    mock.putDispute(createDispute("PP-D-1", "C1", amount, fields));
    return webhook("CUSTOMER.DISPUTE.UPDATED", createDispute("PP-D-1", "C1", amount, fields));
  };
  return {
    mock,
    webhook,
    source: { provider: "paypal", secrets: [WEBHOOK], account: ACCOUNT, api: mock.api },
    paymentId: "C1",
    pending: () => webhook("PAYMENT.CAPTURE.PENDING", putCapture("PENDING")),
    paid: (merchant_id = ACCOUNT) =>
      webhook("PAYMENT.CAPTURE.COMPLETED", putCapture("COMPLETED", { payee: { merchant_id } })),
    refunded(id: string, amount: string) {
      putCapture(amount === "50.00" ? "REFUNDED" : "PARTIALLY_REFUNDED");
      mock.putRefund(createRefund(`R${id}`, "C1", amount));
      return webhook("PAYMENT.CAPTURE.REFUNDED", createRefund(`R${id}`, "C1", amount));
    },
    disputed,
    won: () => disputed(createResolution("RESOLVED_SELLER_FAVOUR")),
    unknown: () =>
      signPayPalEvent({ id: "WH-X", event_type: "PAYMENT.CAPTURE.COMPLETED", resource: createCapture("C2") }, WEBHOOK),
  };
}

describeFetchScenarios("PayPal", createScenario, (openScenario) => {
  test("a lost dispute and its reversal are the same money", async () => {
    const { send, credits, paid, disputed, webhook } = await openScenario();
    await send(paid());
    await send(webhook("PAYMENT.CAPTURE.REVERSED", createRefund("V1", "C1", "10.00")));
    expect(await credits()).toBe("400");
    await send(disputed(createResolution("RESOLVED_BUYER_FAVOUR"), "10.00"));
    expect(await credits()).toBe("400");
  });

  test("sums partial reversals, each once, and does not add the dispute of one of them", async () => {
    const { send, credits, paid, disputed, webhook } = await openScenario();
    await send(paid());
    for (const id of ["V1", "V2", "V1"])
      await send(webhook("PAYMENT.CAPTURE.REVERSED", createRefund(id, "C1", "10.00")));
    expect(await credits()).toBe("300");
    await send(disputed(createResolution("RESOLVED_BUYER_FAVOUR"), "10.00"));
    expect(await credits()).toBe("300");
  });

  test.each([
    ["20.00", "300", ["conflicting_facts"]],
    ["5.00", "250", []],
  ])("a lost dispute of 20.00 and a refund of %s leave %s credits", async (amount, expected, conflicts) => {
    const { app, send, credits, paid, disputed, refunded } = await openScenario();
    await send(paid());
    await send(disputed({}, "20.00"));
    await send(refunded("1", amount));
    await send(disputed(createResolution("RESOLVED_BUYER_FAVOUR"), "20.00"));
    expect(await credits()).toBe(expected);
    expect((await app.getReviewReasons()).filter((reason) => reason === "conflicting_facts")).toEqual(conflicts);
  });

  test("sync accepts the order's id", async () => {
    const { app, mock, paid } = await openScenario();
    paid();
    mock.objects.set("/v2/checkout/orders/O1", { purchase_units: [{ payments: { captures: [{ id: "C1" }] } }] });
    expect((await app.callApi("POST", "/v1/payments/shop/O1/sync")).body).toMatchObject({
      id: "C1",
      status: "succeeded",
    });
    await app.waitUntilIdle();
    expect(app.delivered).toHaveLength(1);
  });

  test("responds 503 while the certificate cannot be loaded", async () => {
    const { app, mock, paid } = await openScenario();
    mock.intercept = () => createJsonResponse(500, {});
    expect((await app.postWebhook(paid())).status).toBe(503);
    expect(await app.countRows()).toMatchObject({ events: 0 });
  });
});
