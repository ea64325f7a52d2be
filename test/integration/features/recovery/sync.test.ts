import { expect, test } from "vitest";
import {
  createGatewayOrder,
  createGatewaySource,
  createMockPayment,
  openPayRequestApp,
  USDT,
} from "../../../support/recovery.js";
import { ADMIN_KEY, describeEachStore, TERMS } from "../../../support/test-app.js";

describeEachStore("sync", (open) => {
  test("browser says paid, the provider does not: nothing is delivered", async () => {
    const { app, mock } = await openPayRequestApp(open);
    await app.paidonce.orders.put("ord-1", TERMS);
    mock.add(createMockPayment(1, { reference: "ord-1", status: "open" }));
    expect(await app.paidonce.payments.sync("shop", "1")).toMatchObject({ status: "pending", orderStatus: null });
    expect((await app.callApi("POST", "/v1/payments/shop/..%2F2/sync")).status).toBe(404);
    expect((await app.callApi("POST", `/v1/payments/shop/${"9".repeat(5000)}/sync`)).status).toBe(400);
    mock.queuedResponses.push({ status: 401 });
    expect((await app.callApi("POST", "/v1/payments/shop/1/sync")).status).toBe(502);
    expect(await app.countRows()).toMatchObject({ payments: 1, tasks: 0 });
  });

  test("without workers it delivers before it resolves, and concurrent calls share one request", async () => {
    const { app, mock } = await openPayRequestApp(open, { start: false });
    await app.paidonce.orders.put("ord-1", TERMS);
    mock.add(createMockPayment(1, { reference: "ord-1" }));
    const results = await Promise.all(Array.from({ length: 20 }, () => app.paidonce.payments.sync("shop", "1")));
    expect(new Set(results.map(({ orderStatus }) => orderStatus))).toEqual(new Set(["fulfilled"]));
    expect(mock.queries).toHaveLength(1);
    await app.paidonce.payments.sync("shop", "1");
    expect(mock.queries).toHaveLength(2);
    expect(app.delivered).toHaveLength(1);
  });

  test("a reference from the browser helps to find the payment, and does not choose its order", async () => {
    const lookup = () => [createGatewayOrder("1", "cheap")];
    const app = await open({
      sources: { shop: createGatewaySource(lookup, { lookupBy: ["reference"] }) },
      start: false,
    });
    for (const reference of ["cheap", "dear"]) await app.paidonce.orders.put(reference, USDT);
    expect((await app.callApi("POST", "/v1/payments/shop/1/sync?reference=dear")).body).toMatchObject({
      order: "cheap",
    });
  });

  test("accepts an `app` key, while recover needs an admin key, and both reject another merchant's key", async () => {
    const apiKeys = {
      ops: { key: ADMIN_KEY },
      app: { key: "app-key-for-tests", role: "app" },
      viewer: { key: "viewer-key-for-tests", role: "viewer" },
      north: { key: "north-key-for-tests", merchant: "north" },
    } as const;
    const lookup = () => [createGatewayOrder("1", "ord-1")];
    const sources = {
      shop: createGatewaySource(lookup),
      other: createGatewaySource(() => [], { merchant: "north", secrets: ["north"] }),
    };
    const app = await open({ sources, apiKeys, start: false });
    const getStatuses = (path: string) =>
      Promise.all(
        ["app", "viewer", "north"].map(
          async (key) => (await app.callApi("POST", path, undefined, `${key}-key-for-tests`)).status,
        ),
      );
    expect(await getStatuses("/v1/payments/shop/1/sync")).toEqual([200, 403, 404]);
    expect(await getStatuses("/v1/sources/shop/recover")).toEqual([403, 403, 404]);
    expect((await app.callApi("GET", "/v1/sources", undefined, "north-key-for-tests")).body.data).toMatchObject([
      { name: "other" },
    ]);
  });
});
