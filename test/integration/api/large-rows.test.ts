import { expect, it } from "vitest";
import { findTasksWithoutMessages } from "../../../src/store/queries/find.js";
import { scanTable } from "../../../src/store/queries/scan-table.js";
import { describeEachStore, TERMS } from "../../support/test-app.js";

const LARGE_DATA = { text: "x".repeat(62_000) };
const NAMES = Array.from({ length: 40 }, (_, index) => `row-${index}`);

describeEachStore("rows with large `data`", (open) => {
  it.for(["orders", "offers"])("end a page of %s at 2 MiB, and the next page has the rest", async (resource) => {
    const app = await open();
    for (const name of NAMES) {
      const offer = resource === "offers" && { source: "shop", providerKey: name };
      await app.paidonce[resource].put(name, { ...TERMS, ...offer, data: LARGE_DATA });
    }
    const first = (await app.callApi("GET", `/v1/${resource}?limit=1000`)).body;
    const second = (await app.callApi("GET", `/v1/${resource}?limit=1000&after=${first.next}`)).body;
    expect([first.data.length, second.next]).toEqual([33, null]);
    expect([...first.data, ...second.data].map(({ reference, id }) => reference ?? id)).toEqual(NAMES.toReversed());
    expect(second.data[0].data).toEqual(LARGE_DATA);
  });

  it("are exported in batches of at most 512 KiB, also after many small rows", async () => {
    const app = await open();
    await Promise.all(Array.from({ length: 200 }, (_, index) => app.paidonce.orders.put(`small-${index}`, TERMS)));
    await Promise.all(NAMES.map((name) => app.paidonce.orders.put(name, { ...TERMS, data: LARGE_DATA })));
    const batches = await Array.fromAsync(scanTable((await app.getContext()).store, "orders", { merchant: "default" }));
    expect(new Set(batches.flat().map(({ reference }) => reference)).size).toBe(240);
    expect(Math.max(...batches.map((batch) => batch.filter(({ terms }) => terms.data).length))).toBe(8);
  });

  it("are not loaded again with each unfinished task", async () => {
    const app = await open();
    await app.paidonce.orders.put("ord-1", { ...TERMS, data: LARGE_DATA });
    const idleApp = await app.restart({ start: false, delivers: false });
    await idleApp.sendPayment({ reference: "ord-1" });
    const tasks = await findTasksWithoutMessages((await idleApp.getContext()).store, "default", ["ord-1"]);
    expect(tasks).toMatchObject([{ status: "pending" }]);
    expect(tasks[0]).not.toHaveProperty("message");
  });
});
