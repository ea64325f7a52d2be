import { setTimeout as sleep } from "node:timers/promises";
import { runSql } from "../../support/processes/sql.ts";
import { startTcpProxy } from "../tcp-proxy.ts";

/** With these settings, a commit stays in memory for up to ten seconds unless its session overrides them. */
const ASYNC_COMMIT_SETTINGS = { synchronous_commit: "off", wal_writer_delay: "10s", wal_writer_flush_after: "1GB" };

const reportLongestGap = ({ notes, provider }, summary) =>
  notes.push(`${summary}; the longest gap between acknowledgements was ${(provider.longestGapMs / 1000).toFixed(1)} s`);

/** PostgreSQL crashes under load, with `synchronous_commit = off` as its default. */
export async function crashDatabase(environment) {
  const { provider } = environment;
  const postgres = await environment.startPostgres({ settings: ASYNC_COMMIT_SETTINGS });
  const crashPostgres = () => postgres.runPgCtl("restart", "-m", "immediate");
  const databaseOptions = { database: postgres.url };
  await runSql(databaseOptions, "CREATE TABLE control (n integer)");
  await runSql(databaseOptions, "CHECKPOINT");
  await runSql(databaseOptions, "INSERT INTO control VALUES (1)");
  await crashPostgres();
  const controlRows = await runSql(databaseOptions, "SELECT n FROM control");
  environment.check(controlRows.length === 0, "The control row survived the crash, so the scenario is inconclusive.");

  await environment.start(databaseOptions);
  const crashCount = environment.pickSize({ full: 10, short: 2 });
  provider.sendPayments({ perSecond: 1000 });
  for (let index = 0; index < crashCount; index++) {
    await provider.waitForAcknowledgements(300);
    await crashPostgres();
  }
  await provider.waitForAcknowledgements(300);
  reportLongestGap(environment, `${crashCount} crashes with synchronous_commit = off, which lost a control row`);
}

/** PostgreSQL repeatedly terminates every connection of two replicas. */
export async function terminateConnections(environment) {
  const { provider } = environment;
  await environment.start({ skewsMs: [0, 0] });
  let terminatedCount = 0;
  provider.sendPayments({ perSecond: 1000 });
  for (let index = 0; index < environment.pickSize({ full: 100, short: 15 }); index++) {
    await provider.waitForAcknowledgements(50);
    const rows = await environment.runSql(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'paidonce'",
    );
    terminatedCount += rows.length;
  }
  environment.check(terminatedCount > 0, "No connection was terminated.");
  reportLongestGap(environment, `${terminatedCount} connections terminated`);
}

/** The open connections drop all data without a FIN or RST, as when a host or a firewall's state is lost. */
export async function blackholeConnections(environment) {
  const { provider, resources } = environment;
  const proxy = resources.use(await startTcpProxy((await environment.startPostgres()).port));
  await environment.start({ database: proxy.url });
  provider.sendPayments({ perSecond: 1000 });
  await provider.waitForAcknowledgements(500);
  proxy.blackholeConnections();
  environment.startNextScenario();
  await provider.waitForAcknowledgements(300);
  reportLongestGap(environment, "every connection blackholed");
}

/** The primary crashes under load, its synchronous standby is promoted, and the proxy is redirected to it. */
export async function promoteStandby(environment) {
  const { provider, resources } = environment;
  const primary = await environment.startPostgres({ settings: ASYNC_COMMIT_SETTINGS });
  const standby = await environment.startPostgres({ standbyOf: primary });
  const queryPrimary = (statement) => runSql({ database: primary.url }, statement);
  await queryPrimary("ALTER SYSTEM SET synchronous_standby_names = 'standby'");
  await primary.runPgCtl("reload");
  while ((await queryPrimary("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'")).length === 0) {
    await sleep(50);
  }

  const proxy = resources.use(await startTcpProxy(primary.port));
  await environment.start({ database: proxy.url, skewsMs: [0, 0, 0] });
  const paymentCount = environment.pickSize({ full: 5000, short: 600 });
  provider.sendPayments({ perSecond: 1000 });
  await provider.waitForAcknowledgements(paymentCount);
  // The standby is disconnected first, so it lacks the primary's last commits. None of those may be acknowledged.
  await runSql({ database: standby.url }, "ALTER SYSTEM SET primary_conninfo = ''");
  await standby.runPgCtl("reload");
  await sleep(500);
  await primary.runPgCtl("stop", "-m", "immediate");
  await standby.runPgCtl("promote");
  proxy.targetPort = standby.port;
  await provider.waitForAcknowledgements(paymentCount);
  reportLongestGap(environment, "a synchronous standby promoted under 3 replicas");
}
