import { text } from "node:stream/consumers";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { mergeSortedBatches } from "../../../../src/store/queries/merge-batches.js";
import { createInProcessCli } from "../../../support/cli-runner.js";
import { recordPayment } from "../../../support/csv.js";
import { ADMIN_KEY, describeEachStore, SHOP } from "../../../support/test-app.js";

const NORTH_KEY = "north-key-for-tests";
const createSource = (merchant: string) => ({ ...SHOP, secrets: [`${merchant}-secret`], merchant, mode: "test" });
const OPTIONS = {
  sources: { north: createSource("north"), south: createSource("south") },
  apiKeys: { ops: { key: ADMIN_KEY }, north: { key: NORTH_KEY, merchant: "north" } },
};

describeEachStore("with only named merchants", (open) => {
  it("reconciliation covers every merchant that the caller may see", async () => {
    const app = await open(OPTIONS);
    await recordPayment(app, { id: "held-at-south" }, "south");
    const expected = { merchant: "*", ok: false, paidNotDelivered: { rows: [{ merchant: "south" }] } };
    expect(await app.paidonce.reconcile({})).toMatchObject(expected);
    expect((await app.callApi("GET", "/v1/reconciliation")).body).toMatchObject(expected);
    expect((await createInProcessCli(app)("reconcile --rows held")).out).toContain("held-at-south");

    const callAsNorth = (path: string) => app.callApi("GET", path, undefined, NORTH_KEY);
    expect((await callAsNorth("/v1/reconciliation")).body).toMatchObject({ merchant: "north", ok: true, totals: [] });
    expect((await callAsNorth("/v1/reconciliation/held")).body.data).toEqual([]);
    for (const query of ["merchant=south", "source=south", "merchant=*"])
      expect((await callAsNorth(`/v1/reconciliation?${query}`)).status).toBe(404);
  });

  it("`maxPayments` and the pages of a total span merchants, newest first", async () => {
    const app = await open(OPTIONS);
    const ids = Array.from({ length: 30 }, (_, index) => `p${index}`);
    const start = app.clock.now();
    for (const [index, id] of ids.entries())
      await recordPayment(app, { id, paidAt: start + Math.floor(index / 2) }, index % 3 === 0 ? "north" : "south");
    const listedIds = [];
    for (let after: string | undefined, isLast = false; !isLast;) {
      const { data, next } = await app.paidonce.reconcileRows("held", { limit: 11, after });
      listedIds.push(...data.map(({ id }) => id));
      [after, isLast] = [next, next === null];
    }
    expect(listedIds).toEqual(ids.toReversed());
    const partial = await app.paidonce.reconcile({ maxPayments: 10 });
    expect(partial).toMatchObject({ complete: false, paidNotDelivered: { count: 10 } });
    expect((await app.paidonce.reconcile({ to: partial.from })).paidNotDelivered.count).toBe(20);
  });

  it("a call about one merchant must name it, and does not report an empty `default`", async () => {
    const { paidonce } = await open(OPTIONS);
    const calls = [
      () => paidonce.status(),
      () => paidonce.reviews.list(),
      () => paidonce.sources.list(),
      () => paidonce.wallets.get("user-1"),
      () => paidonce.search("ord-1"),
      () => paidonce.why("ord-1"),
      () => text(paidonce.export("payments")),
    ];
    const expected = { code: "invalid", field: "merchant", message: expect.stringContaining("north, south") };
    for (const call of calls) await expect(call()).rejects.toMatchObject(expected);
  });
});

it("mergeSortedBatches yields every row once, in order", async () => {
  async function* splitIntoBatches(values: number[], size: number) {
    for (let index = 0; index < values.length; index += size) yield values.slice(index, index + size);
  }
  const compare = (a: number, b: number) => a - b;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(fc.nat(20))), fc.integer({ min: 1, max: 4 }), async (inputs, size) => {
      const streams = inputs.map((values) => splitIntoBatches(values.toSorted(compare), size));
      expect((await Array.fromAsync(mergeSortedBatches(streams, compare))).flat()).toEqual(inputs.flat().sort(compare));
    }),
  );
});
