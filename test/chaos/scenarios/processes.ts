import { setTimeout as sleep } from "node:timers/promises";
import { DESTINATION_TIMEOUT_MS } from "../purchases.ts";

/** A lease lasts the timeout plus five seconds, and other processes poll every two seconds. */
const SUSPENSION_MS = DESTINATION_TIMEOUT_MS + 5000 + 2500;

/** No fault: payments at the maximum rate. */
export async function sendMaxVolume(environment) {
  environment.allowsDoubt = false;
  await environment.start();
  await environment.provider.sendPayments({ count: environment.pickSize({ full: 100_000, short: 3000 }) });
}

/** SIGKILL at random moments under load. One in five arrives during start-up. */
export async function killServers(environment) {
  const { provider, check } = environment;
  await environment.start();
  const [replica] = environment.replicas;
  const killCount = environment.pickSize({ full: 100, short: 5 });
  const isDuringStartup = (index) => index % 5 === 2;
  provider.sendPayments({ perSecond: 2000 });
  for (let index = 0; index < killCount; index++) {
    if (isDuringStartup(index)) {
      await sleep(Math.random() * 500);
    } else {
      await provider.waitForAcknowledgements(300);
      await sleep(Math.random() * 200);
    }
    const { server } = replica;
    const exitStatus = await server.stop("SIGKILL");
    check(exitStatus === "SIGKILL", `A server exited with ${exitStatus} before SIGKILL:\n${server.getLastLines()}`);
    if (isDuringStartup(index + 1)) environment.spawnReplica(replica).urlPromise.catch(() => {});
    else await environment.startReplica(replica);
  }
  environment.notes.push(`${killCount} SIGKILLs`);
}

/** One of two processes is suspended under load until its leases have expired, and then resumed. */
export async function suspendServers(environment) {
  const { provider } = environment;
  await environment.start({ skewsMs: [0, 0] });
  const suspensionCount = environment.pickSize({ full: 2, short: 1 });
  provider.sendPayments({ perSecond: 1000 });
  for (let index = 0; index < suspensionCount; index++) {
    const { server } = environment.replicas[index % 2];
    await provider.waitForAcknowledgements(500);
    server.sendSignal("SIGSTOP");
    if (index === suspensionCount - 1) environment.startNextScenario();
    await sleep(SUSPENSION_MS);
    server.sendSignal("SIGCONT");
  }
  await provider.waitForAcknowledgements(300);
  environment.notes.push(`${suspensionCount} × SIGSTOP for ${SUSPENSION_MS / 1000} s`);
}

/** A rolling restart of two processes under load. It must leave no delivery in doubt. */
export async function restartServers(environment) {
  const { provider, check } = environment;
  environment.allowsDoubt = false;
  await environment.start({ skewsMs: [0, 0] });
  const restartCount = environment.pickSize({ full: 10, short: 2 });
  let maxShutdownMs = 0;
  provider.sendPayments({ perSecond: 1000 });
  for (let index = 0; index < restartCount; index++) {
    const replica = environment.replicas[index % 2];
    await provider.waitForAcknowledgements(200);
    const signalledAt = performance.now();
    const exitStatus = await replica.server.stop("SIGTERM");
    maxShutdownMs = Math.max(maxShutdownMs, performance.now() - signalledAt);
    check(exitStatus === 0, `A server exited with ${exitStatus} on SIGTERM:\n${replica.server.getLastLines()}`);
    await environment.startReplica(replica);
  }
  environment.notes.push(`${restartCount} SIGTERMs; the slowest shutdown took ${Math.round(maxShutdownMs)} ms`);
}
