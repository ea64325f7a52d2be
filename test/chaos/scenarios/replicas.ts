import { startPgBouncer } from "../../../scripts/pgbouncer.ts";
import { HOUR_MS } from "../../support/clock.ts";

/** Three replicas start, migrate, receive and deliver concurrently. By its own clock, one sees every lease as expired. */
export async function runSkewedReplicas(environment, database) {
  const { provider } = environment;
  environment.allowsDoubt = false;
  await environment.start({ database, skewsMs: [0, HOUR_MS, -HOUR_MS] });
  await provider.sendPayments({ count: environment.pickSize({ full: 15_000, short: 1500 }) });
  const hasFailedRequests = [0, 503].some((status) => provider.statusCounts.has(status));
  environment.check(!hasFailedRequests, "A request got a 503 or no response although no fault was injected.");
  environment.notes.push("3 replicas, with clock skews of 0, +1 h and -1 h");
}

/** The same through PgBouncer in transaction mode, with fewer server connections than the replicas' pools hold. */
export async function runThroughPgBouncer(environment) {
  const pgBouncer = environment.resources.use(await startPgBouncer(await environment.startPostgres(), { poolSize: 8 }));
  await runSkewedReplicas(environment, pgBouncer.url);
}
