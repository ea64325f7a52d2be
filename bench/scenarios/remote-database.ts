import pg from "pg";
import { startChild } from "../harness/child-process.ts";
import { getCluster, replacePort } from "../harness/database.ts";
import type { DelayProxyProcedures } from "../harness/delay-proxy.ts";
import { formatNumber } from "../harness/report.ts";
import { getMedian } from "../harness/statistics.ts";
import { measureThroughput, printThroughput } from "../harness/throughput.ts";
import { measureDurationsMs } from "../harness/time.ts";
import type { Scenario } from "./scenario.ts";

const DELAY_MS = 2;
const ROUND_TRIP_SAMPLE_COUNT = 200;

export const remoteDatabase: Scenario = {
  description: `throughput with ${DELAY_MS} ms added to each database round trip`,
  isDefaultTarget: ({ store, kind }) => store === "postgres" && kind !== "queue",
  async run(targets, options) {
    const unsupported = targets.find(({ store }) => store !== "postgres");
    if (unsupported) throw new Error(`--only is ${unsupported.name}. Expected a target that uses PostgreSQL.`);

    const { url, port } = await getCluster();
    await using child = startChild<DelayProxyProcedures>(new URL("../harness/delay-proxy.ts", import.meta.url));
    const proxy = { pid: child.pid, port: await child.call("startProxy", { port, delayMs: DELAY_MS }) };
    // Node's timers have a resolution of 1 ms, so the actual delay is measured.
    const addedMs = (await measureRoundTripMs(replacePort(url, proxy.port))) - (await measureRoundTripMs(url));
    const results = await measureThroughput(targets, options, proxy);
    console.log(`\nThe proxy added ${formatNumber(addedMs, 2)} ms to a round trip when idle.`);
    printThroughput(results, options);
    return { addedMs, results };
  },
};

async function measureRoundTripMs(url: string): Promise<number> {
  const client = new pg.Client(url);
  await client.connect();
  const durationsMs = await measureDurationsMs(ROUND_TRIP_SAMPLE_COUNT, () => client.query("select 1"));
  await client.end();
  return getMedian(durationsMs);
}
