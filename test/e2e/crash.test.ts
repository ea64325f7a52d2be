import { expect, test } from "vitest";
import { AFTER_LEASE_EXPIRY, describeEachDeployment } from "../support/processes/deployment.js";
import { CREATE_LICENCES } from "../support/processes/sql.ts";

const SELECT_TASKS = "SELECT destination || ' ' || status FROM {tasks}";
const SELECT_OPEN_REVIEWS = "SELECT reason FROM {reviews} WHERE status = 'open'";

describeEachDeployment("SIGKILL", (open) => {
  test("worker crash: delivers a pending task after the restart", async () => {
    const { startServer, shop, expectValues } = await open();
    const firstServer = await startServer();
    for (const id of ["1", "2"]) {
      await firstServer.putOrder(`ord-${id}`, ["single"]);
      expect(await firstServer.sendPayment(id, `ord-${id}`)).toBe(200);
    }
    await shop.waitForRequest("single");
    await expectValues(SELECT_TASKS, ["single running", "single pending"]);
    await firstServer.stop("SIGKILL");

    shop.handlers.single = () => ({});
    const secondServer = await startServer();
    await expectValues("SELECT reference FROM {orders} WHERE status = 'fulfilled'", ["ord-2"]);
    expect(await secondServer.sendPayment("2", "ord-2")).toBe(200);
    expect(await secondServer.stop("SIGTERM")).toBe(0);
    expect(shop.listRequests("single").map(({ body }) => body.order)).toEqual(["ord-1", "ord-2"]);
  });

  test("crash after the effect: no duplicate effect under any guarantee", async () => {
    const { startServer, shop, runSql, expectValues } = await open();
    const firstServer = await startServer();
    await runSql(CREATE_LICENCES);
    await firstServer.putOrder("outside", ["idempotent", "verify", "manual"]);
    await firstServer.putOrder("never-arrived", ["verify"]);
    await firstServer.putOrder("inside", ["transactional"]);
    await firstServer.sendPayment("1", "outside");
    const [idempotent, verified] = await Promise.all(
      ["idempotent", "verify", "manual"].map((name) => shop.waitForRequest(name)),
    );
    await firstServer.sendPayment("2", "never-arrived");
    await shop.waitForRequest("verify", 2);
    // Sent last, because on SQLite its open transaction blocks every other writer.
    await firstServer.sendPayment("3", "inside");
    await shop.waitForRequest("transactional");
    await firstServer.stop("SIGKILL");
    await expectValues("SELECT payment FROM {licences}", []);

    for (const name of ["transactional", "idempotent", "verify", "manual"]) shop.handlers[name] = () => ({});
    shop.handlers.status = ({ body }) =>
      body.key === verified.body.key ? { done: true, result: "LIC-1" } : { done: false };
    const secondServer = await startServer(AFTER_LEASE_EXPIRY);
    await expectValues(SELECT_TASKS, [
      "transactional done",
      "idempotent done",
      "verify done",
      "verify done",
      "manual unknown",
    ]);
    expect(await secondServer.stop("SIGTERM")).toBe(0);

    await expectValues("SELECT payment FROM {licences}", ["3"]);
    expect(shop.listRequests("idempotent").map(({ body }) => body.key)).toEqual([
      idempotent.body.key,
      idempotent.body.key,
    ]);
    expect(shop.listRequests("verify").map(({ body }) => body.order)).toEqual([
      "outside",
      "never-arrived",
      "never-arrived",
    ]);
    await expectValues("SELECT result FROM {tasks} WHERE result IS NOT NULL", ["LIC-1"]);
    expect(shop.listRequests("manual")).toHaveLength(1);
    await expectValues(SELECT_OPEN_REVIEWS, ["outcome_unknown"]);
  });
});
