import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "vitest";
import { describeEachDeployment } from "../support/processes/deployment.js";

describeEachDeployment("SIGTERM", (open) => {
  test("completes the webhook and the delivery in flight, and refuses new connections", async () => {
    const { startServer, shop, signPayment, expectValues } = await open();
    const server = await startServer();
    for (const reference of ["delivering", "arriving"]) await server.putOrder(reference, ["single"]);
    await server.sendPayment("1", "delivering");
    const delivery = await shop.waitForRequest("single");
    const { headers, body } = signPayment("2", "arriving");
    const arriving = request(`${server.url}/webhooks/shop`, {
      method: "POST",
      headers: { ...headers, "content-length": body.length, expect: "100-continue" },
    });
    await once(arriving, "continue");

    const shutdownMessage = server.waitForOutput(/finishing what is in flight/);
    server.sendSignal("SIGTERM");
    await shutdownMessage;
    const [response] = await once(arriving.end(body), "response");
    expect(response.resume().statusCode).toBe(200);
    await expect(server.sendPayment("3", "late")).rejects.toThrow("fetch failed");
    shop.handlers.single = () => ({});
    delivery.respond({ result: "LIC-1" });

    expect(await server.exited).toBe(0);
    await expectValues("SELECT id FROM {payments}", ["1", "2"]);
    await expectValues("SELECT result FROM {tasks} WHERE subject = 'delivering'", ["LIC-1"]);
    await expectValues("SELECT subject FROM {tasks} WHERE status NOT IN ('done', 'pending')", []);
  });
});

describeEachDeployment("SIGKILL under load", (open) => {
  test("does not enter restore mode", async () => {
    const { startServer, runSql } = await open();
    const server = await startServer();
    let requestCount = 0;
    async function sendWebhooks() {
      while (requestCount < 1000) {
        const id = `${++requestCount}`;
        if (requestCount === 100) server.sendSignal("SIGKILL");
        await server.sendPayment(id, `order-${id}`);
      }
    }
    await Promise.allSettled(Array.from({ length: 16 }, sendWebhooks));
    await server.exited;
    await startServer();
    expect((await runSql("SELECT id FROM {payments}")).length).toBeGreaterThan(50);
    const metaRows = await runSql("SELECT restore_pending, restored_at FROM {meta}");
    expect(metaRows).toEqual([{ restore_pending: 0, restored_at: null }]);
  });
});
