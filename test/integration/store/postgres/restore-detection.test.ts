// Real dumps, clones, recoveries and failovers on a throwaway cluster, as a role without privileges.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { findPostgres, startPostgres } from "../../../../scripts/postgres.ts";
import { MINUTE_MS } from "../../../support/clock.js";
import { createTempDirectory } from "../../../support/databases.js";
import { openTestApp, TERMS } from "../../../support/test-app.js";
import { createMovablePool, createOrderInsert, openTestStore, runProgram, runSql } from "./helpers.js";

const PAYMENT_COUNT = 20;
// These clusters never lose the operating system's cache, so fsync only costs time.
const SETTINGS = { fsync: "off", shared_buffers: "16MB", wal_keep_size: "256MB" };

describe.skipIf(!findPostgres())("restore detection on a PostgreSQL cluster", () => {
  let primary: Awaited<ReturnType<typeof startPostgres>>;
  let databaseCount = 0;
  const getUrl = (name: string, { port } = primary, role = "app") => `postgres://${role}@127.0.0.1:${port}/${name}`;

  beforeAll(async () => {
    primary = await startPostgres({ settings: SETTINGS });
    await runSql(primary.url, "CREATE ROLE app LOGIN");
  });
  afterAll(() => primary.stop());

  async function createDatabase(template = "template1") {
    const name = `shop_${++databaseCount}`;
    await runSql(primary.url, `CREATE DATABASE ${name} OWNER app TEMPLATE ${template} STRATEGY file_copy`);
    onTestFinished(() => runSql(primary.url, `DROP DATABASE ${name} WITH (FORCE)`));
    return { name, url: getUrl(name) };
  }

  async function startCopy(options = {}) {
    const copy = await startPostgres({ standbyOf: primary, settings: SETTINGS, ...options });
    onTestFinished(() => copy.stop());
    return copy;
  }

  async function dumpDatabase(url: string, ...options: string[]) {
    const file = join(createTempDirectory(), "dump");
    await runProgram("pg_dump", "--format=custom", "--no-sync", "--file", file, ...options, url);
    return (targetUrl: string, ...restoreOptions: string[]) =>
      runProgram("pg_restore", "--exit-on-error", ...restoreOptions, "--dbname", targetUrl, file);
  }

  /**
   * Starts paidonce with an offer and a `manual` destination. `expectNoSecondDelivery` resends the webhooks of
   * `deliverPayments`.
   */
  async function openShop(database) {
    const effects = [];
    let app = await openTestApp({
      database,
      offers: { link: { source: "shop", providerKey: "42", ...TERMS } },
      destinations: { default: { handler: ({ key }) => void effects.push(key) } },
    });
    await app.waitUntilIdle();
    let webhooks = [];
    async function postAll() {
      const responses = await Promise.all(webhooks.map((webhook) => app.postWebhook(webhook)));
      expect(responses.map(({ status }) => status)).toEqual(webhooks.map(() => 200));
      await app.waitUntilIdle();
    }
    return {
      stop: () => app.paidonce.stop(),
      async start(changes = {}) {
        app = await app.openReplica(changes);
      },
      async deliverPayments() {
        webhooks = Array.from({ length: PAYMENT_COUNT }, () => app.signWebhook({ providerKey: "42" }));
        await postAll();
        expect(effects).toHaveLength(PAYMENT_COUNT);
        app.clock.advanceBy(1000);
      },
      async expectNoSecondDelivery(reason: string) {
        await postAll();
        expect(effects).toHaveLength(PAYMENT_COUNT);
        expect(await app.getReviewReasons()).toEqual(webhooks.map(() => "outcome_unknown"));
        expect(await app.paidonce.restore.status()).toMatchObject({ active: true, reason });
        // The periodic check dates a restore that a running process detected, and the next sale must be later than that.
        await app.advanceClock(MINUTE_MS);
        await app.advanceClock(MINUTE_MS);
        await app.sendPayment({ providerKey: "42" });
        expect(effects).toHaveLength(PAYMENT_COUNT + 1);
      },
    };
  }

  test.each([
    { scope: "whole", target: "a new", options: [], reason: "dump" },
    { scope: "--schema", target: "a new", options: ["--schema=paidonce"], reason: "dump" },
    { scope: "whole", target: "the same", options: [], reason: "schema_dump" },
    { scope: "--schema", target: "the same", options: ["--schema=paidonce"], reason: "schema_dump" },
  ])("an undeclared $scope dump restored into $target database delivers 0 of 20 again", async ({ options, reason }) => {
    const { url } = await createDatabase();
    const shop = await openShop(url);
    const restoreDump = await dumpDatabase(url, ...options);
    await shop.deliverPayments();
    await shop.stop();
    const targetUrl = reason === "dump" ? (await createDatabase()).url : url;
    await restoreDump(targetUrl, "--clean", "--if-exists");
    await shop.start({ database: targetUrl });
    await shop.expectNoSecondDelivery(reason);
  });

  test("a dump restored under a running process delivers 0 of 20 again", async () => {
    const { url } = await createDatabase();
    const shop = await openShop(url);
    const restoreDump = await dumpDatabase(url, "--schema=paidonce");
    await shop.deliverPayments();
    await restoreDump(url, "--clean");
    await shop.expectNoSecondDelivery("schema_dump");
  });

  test("no batch is decided on a partly restored dump, and a schema-only dump opens as a new database", async () => {
    const [source, partial, empty] = [await createDatabase(), await createDatabase(), await createDatabase()];
    const { pool, moveTo } = createMovablePool(source.url);
    const running = await openTestStore(pool);
    const restoreDump = await dumpDatabase(source.url);
    moveTo(partial.url);
    for (const section of ["pre-data", "data"]) {
      await restoreDump(partial.url, `--section=${section}`);
      await expect(running.load()).rejects.toThrow(/restore is still running/);
      await expect(openTestStore(partial.url)).rejects.toThrow(/restore is still running/);
    }
    await restoreDump(partial.url, "--section=post-data");
    expect(await running.load()).toBe("dump");

    await restoreDump(empty.url, "--schema-only");
    const opened = await openTestStore(empty.url, "paidonce", false);
    expect([await opened.commit(), opened.store.meta.createdAt]).toEqual([null, 0]);
  });

  test("a TEMPLATE clone delivers 0 of 20 again, and its original is not in restore mode", async () => {
    const original = await createDatabase();
    const shop = await openShop(original.url);
    await shop.stop();
    const clone = await createDatabase(original.name);
    await shop.start();
    await shop.deliverPayments();
    await shop.stop();
    await shop.start({ database: clone.url });
    await shop.expectNoSecondDelivery("clone");
    expect((await openTestStore(original.url)).getReason()).toBeNull();
  });

  test("point-in-time recovery delivers 0 of 20 again", async () => {
    const { name, url } = await createDatabase();
    const shop = await openShop(url);
    const recovered = await startCopy({
      settings: {
        ...SETTINGS,
        restore_command: `cp ${primary.dataDirectory}/pg_wal/%f %p`,
        recovery_target_name: "before_sales",
        recovery_target_action: "promote",
      },
      async beforeStart(dataDirectory) {
        await runSql(primary.url, "SELECT pg_create_restore_point('before_sales')");
        await shop.deliverPayments();
        await shop.stop();
        rmSync(join(dataDirectory, "standby.signal"));
        writeFileSync(join(dataDirectory, "recovery.signal"), "", { mode: 0o666 });
      },
    });
    await expect
      .poll(() => runSql(recovered.url, "SELECT pg_is_in_recovery()"), { timeout: 30_000 })
      .toEqual([{ pg_is_in_recovery: false }]);
    await shop.start({ database: getUrl(name, recovered) });
    await shop.expectNoSecondDelivery("timeline");
  });

  test("an asynchronous failover enters restore mode unless a running process shows that nothing was lost", async () => {
    const { name, url } = await createDatabase();
    const { pool, moveTo } = createMovablePool(url);
    const shop = await openShop(pool);
    const [intact, suspended, stopped, writer, otherWriter, observed, observer, survivor, deadPeer] = await Promise.all(
      ["intact", "suspended", "stopped", "masked", "masked", "observed", "observed", "peers", "peers"].map((schema) =>
        openTestStore(pool, schema),
      ),
    );
    for (const replica of [intact, suspended, stopped, writer, otherWriter, observer, deadPeer]) await replica.commit();
    for (const replica of [intact, survivor]) await replica.check();
    const standby = await startCopy();
    // From its promotion on, the standby lacks what the primary commits.
    await runSql(standby.url, "SELECT pg_promote()");
    await shop.deliverPayments();
    await writer.commit();
    await observed.commit();
    await observer.check();
    await deadPeer.commit();
    moveTo(getUrl(name, standby));

    expect(await intact.commit()).toBeNull();
    expect((await openTestStore(pool, "intact")).getReason()).toBeNull();
    expect((await openTestStore(pool, "stopped")).getReason()).toBe("timeline");
    expect(await survivor.load()).toBe("timeline");
    expect(await observer.load()).toBe("commits_lost");
    for (let count = 0; count < 3; count++) await otherWriter.commit();
    expect(await writer.commit()).toBe("commits_lost");
    expect(await otherWriter.commit()).toBe("commits_lost");
    await shop.expectNoSecondDelivery("commits_lost");

    vi.setSystemTime(Date.now() + MINUTE_MS);
    onTestFinished(() => void vi.useRealTimers());
    expect(await suspended.load()).toBe("timeline");
  });

  test("a synchronous failover does not enter restore mode, and a standby can be read", async () => {
    const { name, url } = await createDatabase();
    const { pool, moveTo } = createMovablePool(url);
    const replicas = [await openTestStore(pool), await openTestStore(pool)];
    const standby = await startCopy();
    const setStandbyNames = (names: string) =>
      runSql(primary.url, `ALTER SYSTEM SET synchronous_standby_names = '${names}'`, "SELECT pg_reload_conf()");
    await setStandbyNames("standby");
    onTestFinished(() => setStandbyNames(""));
    await expect
      .poll(() => runSql(primary.url, "SELECT sync_state FROM pg_stat_replication"), { timeout: 30_000 })
      .toEqual([{ sync_state: "sync" }]);
    for (const replica of replicas) await replica.commit();
    for (const replica of replicas) await replica.check();
    expect(await (await openTestStore(getUrl(name, standby))).load()).toBeNull();

    // The failover happens between a batch's load and its write.
    await replicas[0].store.runSession(async (session) => {
      await session.load([]);
      if (!session.retry) await runSql(standby.url, "SELECT pg_promote()");
      moveTo(getUrl(name, standby));
      await session.write(createOrderInsert("during the failover"));
    });
    for (const replica of [...replicas, await openTestStore(pool)])
      expect([await replica.commit(), await replica.check()]).toEqual([null, null]);
  });

  test("VACUUM (FULL, FREEZE), a restart and a crash do not enter restore mode", async () => {
    const { name, url } = await createDatabase();
    await runSql(primary.url, `ALTER DATABASE ${name} SET synchronous_commit = off`);
    const running = await openTestStore(createMovablePool(url).pool);
    expect(running.store.restoreProbes).toEqual(["transaction_id", "database_oid", "timeline", "commit_counter"]);
    for (const disrupt of [
      () => runSql(url, "VACUUM (FULL, FREEZE)"),
      () => primary.runPgCtl("restart", "-m", "fast"),
      () => primary.runPgCtl("restart", "-m", "immediate"),
    ]) {
      await running.commit();
      await disrupt();
      expect([(await openTestStore(url)).getReason(), await running.commit()]).toEqual([null, null]);
    }
  });

  test("a host that refuses the optional probes still detects a dump", async () => {
    const { name, url } = await createDatabase();
    const running = await openTestStore(url);
    await runSql(
      getUrl(name, primary, "postgres"),
      "REVOKE EXECUTE ON FUNCTION pg_walfile_name, pg_control_system FROM PUBLIC",
      "REVOKE SELECT ON pg_database FROM PUBLIC",
    );
    const opened = await openTestStore(url);
    expect(opened.store.restoreProbes).toEqual(["transaction_id", "commit_counter"]);
    await expect(running.check()).rejects.toThrow(/permission denied/);
    expect([await running.check(), await running.commit(), await opened.commit()]).toEqual([null, null, null]);
    const superuserUrl = getUrl(name, primary, "postgres");
    await (await dumpDatabase(superuserUrl, "--schema=paidonce"))(superuserUrl, "--clean");
    expect(await opened.load()).toBe("schema_dump");
  });
});
