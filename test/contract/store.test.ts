import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { expect, it, onTestFinished } from "vitest";
import { createOrder } from "../../src/domain/payments/match.js";
import { LOOKUPS } from "../../src/domain/unit-of-work/lookups.js";
import { openStore } from "../../src/store/open.js";
import { TABLES } from "../../src/store/schema/tables.js";
import { ConstraintViolationError, WriteConflictError } from "../../src/store/store.js";
import { createEmptyDatabase } from "../support/databases.js";
import { describeEachStore, TERMS } from "../support/test-app.js";

const buildOrder = (reference: string, changes = {}) => ({
  ...createOrder(
    { merchant: "m", reference, terms: { currency: "EUR", destinations: [] }, expiresAt: null, offer: null },
    1_800_000_000_000,
  ),
  ...changes,
});
const PAID = { status: "paid", source: "s", idScope: "s", paymentId: "p" };

describeEachStore("a store", (open, dialect) => {
  function createStoreOpener() {
    const { database, schema } = createEmptyDatabase(dialect);
    return async (migrate = true) => {
      const store = await openStore(
        dialect === "sqlite"
          ? { dialect, path: database, migrate }
          : { dialect, connection: database, schema, migrate },
      );
      onTestFinished(() => store.close());
      const write = (...changes) =>
        store.runSession((session) => session.write({ changes, increments: [], now: 0, exclusive: false }));
      const load = async (...values) =>
        (await store.runSession((session) => session.load([{ lookup: "order", scope: "m", values }])))[0];
      return { store, write, load };
    };
  }
  const toInsert = (after) => ({ table: "orders", before: undefined, after });

  it("migrates once when several start together, rejects a newer schema, and does not migrate with `migrate: false`", async () => {
    const connect = createStoreOpener();
    await expect(connect(false)).rejects.toThrow(/paidonce migrate/);
    const [{ store }] = await Promise.all([connect(), connect(), connect()]);
    await connect(false);
    await store.db.updateTable("meta").set({ schemaVersion: 99 }).execute();
    await expect(connect()).rejects.toThrow(/schema version 99.*Upgrade/);
  });

  it("round-trips a row, increments `lockVersion`, and rejects a stale update with its whole batch", async () => {
    const { write, load } = await createStoreOpener()();
    const original = buildOrder("a\0\ud800");
    await write(toInsert(original));
    const [stored] = await load(original.reference, "absent");
    expect(stored).toEqual({ ...original, lockVersion: 1 });
    await write({ table: "orders", before: stored, after: { ...stored, ...PAID } });
    await expect(
      write(toInsert(buildOrder("b")), { table: "orders", before: stored, after: { ...stored, status: "cancelled" } }),
    ).rejects.toThrow(dialect === "sqlite" ? WriteConflictError : "serialization_failure");
    expect(await load(original.reference, "b")).toEqual([{ ...original, ...PAID, lockVersion: 2 }]);
  });

  it("has exactly the columns of the specification in each table of domain rows", async () => {
    const { store } = await createStoreOpener()();
    for (const { name, inserted, updated } of Object.values(TABLES)) {
      // The outer join yields one row of nulls, whose keys are the columns.
      const query = sql`SELECT t.* FROM (SELECT 1) one LEFT JOIN ${sql.table(name)} t ON false`;
      const { seq, lockVersion, ...columns } = (await query.execute(store.db)).rows[0] as Record<string, null>;
      expect(Object.keys(columns).sort(), name).toEqual(inserted.map(({ field }) => field).sort());
      // An update marks its changed columns in a signed 32-bit mask.
      expect(updated.length, name).toBeLessThan(32);
    }
  });

  it("serves every lookup", async () => {
    const { store } = await createStoreOpener()();
    const requests = Object.keys(LOOKUPS).map((lookup) => ({ lookup, scope: "m", values: ["x", "y"] }));
    expect(await store.runSession((session) => session.load(requests as never))).toEqual(requests.map(() => []));
  });

  it("enforces the money invariants with constraints, independently of the domain", async () => {
    const { store, write, load } = await createStoreOpener()();
    await write(toInsert(buildOrder("a", PAID)));
    const entry = {
      merchant: "m",
      key: "k",
      wallet: "w",
      unit: "u",
      amount: "1",
      balance: "1",
      cause: "payment",
      causeId: "a",
      createdAt: 1,
    };
    await write({ table: "entries", after: entry });
    const invalidChanges = [
      toInsert(buildOrder("a")),
      toInsert(buildOrder("b", PAID)),
      toInsert(buildOrder("c", { status: "paid" })),
      toInsert(buildOrder("d", { status: "lost" })),
      { table: "entries", after: entry },
      { table: "entries", after: { ...entry, key: "k2", cause: "debit", balance: "-1" } },
    ];
    for (const change of invalidChanges)
      await expect(write(toInsert(buildOrder("neighbour")), change)).rejects.toBeInstanceOf(ConstraintViolationError);
    expect(await load("neighbour")).toEqual([]);
    await expect(store.db.deleteFrom("entries").execute()).rejects.toThrow(/append-only/);
  });

  it("isolates the command that violates a constraint, and commits the rest", async () => {
    const app = await open();
    const context = await app.getContext();
    const saveOrder = (n: number) =>
      context.execute({
        apply: (uow) => uow.saveRow("orders", buildOrder(`o${n}`, n === 13 ? { status: "lost" } : {})),
      });
    const results = await Promise.allSettled(Array.from({ length: 30 }, (_, n) => saveOrder(n)));
    expect(results.flatMap(({ status }, n) => (status === "rejected" ? [n] : []))).toEqual([13]);
    expect((await app.countRows()).orders).toBe(29);
  });

  it.runIf(dialect === "sqlite")("runs in WAL mode with full syncs", async () => {
    const { store } = await createStoreOpener()();
    const { rows } = await sql`SELECT * FROM pragma_journal_mode, pragma_synchronous`.execute(store.db);
    expect(rows).toEqual([{ journalMode: "wal", synchronous: 2 }]);
  });

  it.runIf(dialect === "sqlite")(
    "retries a session if the application writes to the file between its load and its write",
    async () => {
      const { store, write, load } = await createStoreOpener()();
      const [{ file }] = (await sql`SELECT file FROM pragma_database_list`.execute(store.db)).rows;
      const appConnection = new Sqlite(file, { timeout: 0 });
      onTestFinished(() => void appConnection.close());
      await write(toInsert(buildOrder("a")));
      while (!store.hasAsyncWrites) await store.runSession(() => new Promise(setImmediate), 100);
      await store.runSession(async (session) => {
        const [[loaded]] = await session.load([{ lookup: "order", scope: "m", values: ["a"] }]);
        if (!session.retry) appConnection.exec("UPDATE paidonce_orders SET status = 'cancelled'");
        await session.write({
          changes: [toInsert(buildOrder(loaded.status))],
          increments: [],
          now: 0,
          exclusive: false,
        });
      }, 100);
      expect((await load("open", "cancelled")).map(({ reference }) => reference)).toEqual(["cancelled"]);
    },
  );

  it("commits valid commands and rejects invalid ones in large batches, which SQLite writes on a thread", async () => {
    const app = await open();
    const context = await app.getContext();
    for (let round = 0; round < 40; round++) {
      const references = Array.from({ length: 20 }, (_, n) => `o${round}-${n}\ud800`);
      const rejection = context
        .execute({ apply: (uow) => uow.saveRow("orders", buildOrder("bad", { status: "lost" })) })
        .catch((error) => error);
      await Promise.all(references.map((reference) => app.paidonce.orders.put(reference, TERMS)));
      await Promise.all(references.map((reference) => app.postWebhook(app.signWebhook({ reference }))));
      expect(await rejection).toBeInstanceOf(ConstraintViolationError);
    }
    await app.waitUntilIdle();
    expect([app.delivered.length, await app.countRows()]).toMatchObject([
      800,
      { orders: 800, payments: 800, tasks: 800, reviews: 0 },
    ]);
  });
});
