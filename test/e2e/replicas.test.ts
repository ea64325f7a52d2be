import { expect, test } from "vitest";
import { AFTER_LEASE_EXPIRY, describeEachDeployment } from "../support/processes/deployment.js";

describeEachDeployment("two processes", (open) => {
  test("concurrency: started together on an empty database, they create one task from duplicate webhooks", async () => {
    const { startServer, shop, runSql, expectValues } = await open();
    shop.handlers.manual = () => ({});
    const servers = await Promise.all([startServer(), startServer()]);
    const ids = ["1", "2", "3", "4", "5"];
    for (const id of ids) {
      await servers[0].putOrder(id, ["manual"]);
      const responses = Array.from({ length: 20 }, (_, index) => servers[index % 2].sendPayment(id, id));
      await Promise.race(responses);
      expect(await runSql(`SELECT id FROM {payments} WHERE id = '${id}'`)).toHaveLength(1);
      expect(new Set(await Promise.all(responses))).toEqual(new Set([200]));
    }
    await expectValues("SELECT subject FROM {tasks} WHERE status = 'done'", ids);
    expect(await Promise.all(servers.map((server) => server.stop("SIGTERM")))).toEqual([0, 0]);
    await expectValues("SELECT id FROM {payments}", ids);
    await expectValues("SELECT reason FROM {reviews}", []);
    const delivered = shop.listRequests("manual").map(({ body }) => body.order);
    expect(delivered.sort()).toEqual(ids);
  });

  test("stalled worker: resumed after its lease expired, it cannot overwrite the newer attempt", async () => {
    const { startServer, shop, expectValues } = await open();
    const selectTask = "SELECT status || ' ' || attempts || ' ' || coalesce(result, '-') FROM {tasks}";
    const stalled = await startServer();
    await stalled.putOrder("ord-1", ["idempotent"]);
    await stalled.sendPayment("1", "ord-1");
    const older = await shop.waitForRequest("idempotent");
    stalled.sendSignal("SIGSTOP");

    await startServer(AFTER_LEASE_EXPIRY);
    const newer = await shop.waitForRequest("idempotent", 2);
    older.respond({ result: "older" });
    stalled.sendSignal("SIGCONT");
    expect(await stalled.stop("SIGTERM")).toBe(0);
    await expectValues(selectTask, ["running 2 -"]);

    newer.respond({ result: "newer" });
    await expectValues(selectTask, ["done 2 newer"]);
    expect(newer.body.key).toBe(older.body.key);
  });
});
