import { expect, test } from "vitest";
import { listOpenOrders, type TimeCursor } from "../../../../src/store/queries/sweeps.js";
import { START_TIME } from "../../../support/clock.js";
import { describeEachStore, TERMS } from "../../../support/test-app.js";

describeEachStore("listOpenOrders", (open) => {
  test.each([
    [{ from: START_TIME }, "ihgfedcba"],
    [{ from: START_TIME + 1 }, "ihgfed"],
    [{ from: START_TIME, to: START_TIME + 2 }, "fedcba"],
  ])("returns each order once across pages with tied times, in %j", async (period, expected) => {
    const app = await open();
    for (const tiedReferences of ["abc", "def", "ghi"]) {
      for (const reference of tiedReferences) await app.paidonce.orders.put(reference, TERMS);
      app.clock.advanceBy(1);
    }
    const { store } = await app.getContext();
    let references = "";
    for (let before: TimeCursor = [START_TIME + 3, 0]; before;) {
      const rows = await listOpenOrders(store, "default", 0, { ...period, before, limit: 2 });
      references += rows.map(({ reference }) => reference).join("");
      before = rows[1] && [rows[1].at, rows[1].seq];
    }
    expect(references).toBe(expected);
  });
});
