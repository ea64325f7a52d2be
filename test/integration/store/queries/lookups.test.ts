import { sql } from "kysely";
import { expect, test } from "vitest";
import { NotDone, Refused } from "../../../../src/index.js";
import { fetchPage } from "../../../../src/store/queries/pages.js";
import { findTaskByKey, MAX_SEARCHED_TASKS } from "../../../../src/store/queries/task-by-key.js";
import { describeEachStore, TERMS } from "../../../support/test-app.js";

describeEachStore("task lookup and pagination", (open) => {
  test("findTaskByKey finds an unfinished task behind `MAX_SEARCHED_TASKS` newer ones", async () => {
    const handler = ({ order }) => {
      if (order.reference !== "done") throw order.reference === "failed" ? new Refused() : new NotDone();
    };
    const app = await open({ destinations: { default: { handler } } });
    for (const reference of ["failed", "pending", "done"]) {
      await app.paidonce.orders.put(reference, TERMS);
      await app.sendPayment({ reference });
    }
    const { store } = await app.getContext();
    const { data: tasks } = await app.paidonce.tasks.list();
    const getStatuses = () =>
      Promise.all(tasks.map(async ({ key }) => (await findTaskByKey(store, "default", key))?.status));
    expect(await getStatuses()).toEqual(["done", "pending", "failed"]);
    await sql`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${sql.lit(MAX_SEARCHED_TASKS)})
      INSERT INTO ${sql.table("tasks")}
        (merchant, subject, "key", "position", type, destination, status, attempts, details, log, created_at)
      SELECT 'default', 's', 'k' || i, 0, 'order.paid', 'default', 'done', 1, '{}', '[]', ${sql.lit(app.clock.now() + 1)}
      FROM n`.execute(store.db);
    expect(await getStatuses()).toEqual([undefined, "pending", "failed"]);
  });

  test("fetchPage returns each row of a period once, for any page size and direction, with tied times", async () => {
    const app = await open();
    const from = app.clock.now() + 1;
    for (const tiedReferences of ["a", "bcdef", "g", "hi", "j"]) {
      for (const reference of tiedReferences) await app.paidonce.orders.put(reference, TERMS);
      await app.advanceClock(1);
    }
    const { store } = await app.getContext();
    for (const oldestFirst of [true, false])
      for (let limit = 1; limit <= 9; limit++) {
        const request = { merchant: "default", from, to: from + 3, limit, oldestFirst };
        let references = "";
        let after: string | undefined;
        do {
          const { data, next } = await fetchPage(store, "orders", { ...request, after });
          references += data.map(({ reference }) => reference).join("");
          after = next ?? undefined;
        } while (after);
        expect(references).toBe(oldestFirst ? "bcdefghi" : "ihgfedcb");
      }
  });
});
