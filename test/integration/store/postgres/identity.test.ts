import { describe, expect, test } from "vitest";
import { initialSchema } from "../../../../src/store/migrations/001-initial.js";
import { createPostgresDialect } from "../../../../src/store/postgres/dialect.js";
import { MAX_COUNTER_ROWS } from "../../../../src/store/postgres/identity.js";
import { getPostgresMigrationSql } from "../../../../src/store/postgres/migrate.js";
import { recordRestoreTime } from "../../../../src/store/queries/restore.js";
import { createEmptyDatabase, postgresUrl, queryPostgres } from "../../../support/databases.js";
import { createOrderInsert, openTestStore } from "./helpers.js";

const TRANSACTION_OPTIONS = { signal: new AbortController().signal, timeoutMs: 30_000, now: Date.now };

function createSchema() {
  const { database, schema } = createEmptyDatabase("postgres");
  return {
    schema,
    open: (migrate = true) => openTestStore(database, schema, migrate),
    /** Simulates the effect of a restore on the counters. */
    rewindCounters: () => queryPostgres(`UPDATE ${schema}.commit_counters SET value = value - 1`),
    countRows: async (table: string) => (await queryPostgres(`SELECT count(*)::int FROM ${schema}.${table}`))[0].count,
  };
}

describe.skipIf(!postgresUrl)("the database's identity (postgres)", () => {
  test("a load refreshes `meta`, and a batch without a load is decided again after another process declares a restore", async () => {
    const { open } = createSchema();
    const [declaring, loading, writing] = [await open(), await open(), await open()];
    await declaring.store.enterRestoreMode("declared");
    expect([declaring.getReason(), await loading.load(), await writing.commit()]).toEqual(Array(3).fill("declared"));
  });

  test("a restore between a load and its write is detected, and the batch is decided again", async () => {
    const { open, rewindCounters } = createSchema();
    const { store, commit, getReason } = await open();
    await commit();
    const reasons = [];
    await store.runSession(async (session) => {
      await session.load([]);
      reasons.push(getReason());
      if (!session.retry) await rewindCounters();
      await session.write(createOrderInsert("a"));
    });
    expect(reasons).toEqual([null, "commits_lost"]);
  });

  test("a transactional handler's commit is counted, and one on a restored database is rolled back", async () => {
    const { open, rewindCounters, countRows } = createSchema();
    const { store, getReason } = await open();
    const runHandler = (reference: string) =>
      store.runTransaction(
        async () => {},
        (session) => session.write(createOrderInsert(reference)),
        TRANSACTION_OPTIONS,
      );
    await runHandler("a");
    await rewindCounters();
    await expect(runHandler("b")).rejects.toThrow(/restored/);
    expect([getReason(), await countRows("orders")]).toEqual(["commits_lost", 1]);
  });

  test("one restore enters restore mode once, however many processes lost commits", async () => {
    const { open, rewindCounters } = createSchema();
    const [first, second] = [await open(), await open()];
    await Promise.all([first.commit(), second.commit()]);
    await rewindCounters();
    expect(await first.check()).toBe("commits_lost");
    await recordRestoreTime(first.store, 1234);
    await second.commit();
    expect(second.store.meta).toMatchObject({ restorePending: 0, restoredAt: 1234 });
    await rewindCounters();
    expect(await second.check()).toBe("commits_lost");
  });

  test("an open transaction's counter blocks no other commit", async () => {
    const { store } = await createSchema().open();
    const writeAndWait = async (session) => {
      await session.write(createOrderInsert("a"));
      return store.runSession((other) => other.write(createOrderInsert("b")).then(() => other.retry));
    };
    expect(await store.runTransaction(async () => {}, writeAndWait, TRANSACTION_OPTIONS)).toBe(false);
  });

  test("the counters of ended processes are pruned, and a running process whose row was pruned continues", async () => {
    const { schema, open, countRows, rewindCounters } = createSchema();
    const running = await open();
    await running.commit();
    await queryPostgres(`INSERT INTO ${schema}.commit_counters
      SELECT n, value + n FROM ${schema}.commit_counters, generate_series(1, ${MAX_COUNTER_ROWS}) n`);
    await open();
    expect(await countRows("commit_counters")).toBe(MAX_COUNTER_ROWS / 2);
    expect([await running.load(), await running.commit()]).toEqual([null, null]);
    await rewindCounters();
    expect(await running.load()).toBe("commits_lost");
  });

  test("migration SQL that is applied inside a savepoint does not enter restore mode", async () => {
    const { schema, open } = createSchema();
    await queryPostgres(`BEGIN; SAVEPOINT tool; ${getPostgresMigrationSql(schema, 0)} RELEASE tool; COMMIT`);
    expect([await (await open(false)).commit(), await (await open(false)).check()]).toEqual([null, null]);
  });

  test("the upgrade from format 1 drops its routines and does not enter restore mode", async () => {
    const { schema, open } = createSchema();
    await queryPostgres(`CREATE SCHEMA ${schema}; ${initialSchema(createPostgresDialect(schema))}
      UPDATE ${schema}.meta SET schema_version = 1;
      CREATE FUNCTION ${schema}.write_0123456789ab(jsonb) RETURNS void LANGUAGE sql AS ''`);
    expect(await (await open()).commit()).toBeNull();
    await expect(queryPostgres(`SELECT ${schema}.write_0123456789ab('{}')`)).rejects.toThrow(/does not exist/);
  });

  test("a running process cannot write to a later format", async () => {
    const { schema, open, countRows } = createSchema();
    const { store, commit } = await open();
    await queryPostgres(`UPDATE ${schema}.meta SET schema_version = 99`);
    const expectedError = /schema version 99.*Upgrade paidonce/;
    await expect(commit()).rejects.toThrow(expectedError);
    const writeExclusively = (session) => session.write({ ...createOrderInsert("a"), exclusive: true });
    await expect(store.runSession(writeExclusively)).rejects.toThrow(expectedError);
    await expect(store.db.insertInto("secrets").values({ fingerprint: "f", source: "s" }).execute()).rejects.toThrow(
      expectedError,
    );
    await expect(store.db.updateTable("events").set({ note: null }).execute()).rejects.toThrow(expectedError);
    await expect(store.db.deleteFrom("secrets").execute()).rejects.toThrow(expectedError);
    expect([await countRows("orders"), await countRows("secrets")]).toEqual([0, 0]);
  });
});
