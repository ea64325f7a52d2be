import type { Source } from "../../config/sources.js";
import { toDryRun } from "../../domain/unit-of-work/command.js";
import type { AppContext } from "../../engine/context.js";
import { raceWithSignal } from "../../util/abort.js";
import { sleep } from "../../util/clock.js";
import { PaidOnceError } from "../../util/errors.js";
import { getErrorMessage } from "../../util/log.js";
import { cacheIdConfirmation } from "../webhooks/id-confirmation.js";
import { SweepFindings } from "./findings.js";
import { repairFutureTimes } from "./future-times.js";
import { LEASE_MS, SweepLease } from "./lease.js";
import { readList, rereadList } from "./list.js";
import { pollPendingItems } from "./polling.js";
import { toProviderFailure } from "./provider-failure.js";
import { getNextSweepTime, getSweepCoverage, getSweepInterval, loadSweepState, type SweepState } from "./state.js";
import type { SweepRun } from "./sweep-run.js";

const LEASE_POLL_INTERVAL_MS = 250;
const MAX_STALLS = 3;
const STALLED_MESSAGE =
  "Sweeps are repeatedly aborted before they make progress. Give runDue() a larger budgetMs, or run `paidonce recover`.";

type SweepTarget = Pick<SweepRun, "context" | "source" | "api" | "isScheduled">;

export interface SweepOptions {
  /** Reads from this time, and also records payments from before the cut-over. */
  from?: number;
  dryRun?: boolean;
  signal?: AbortSignal;
  onProgress?(findings: SweepFindings): void;
}

export interface SweepResult {
  findings: SweepFindings;
  /** The period that was listed. Absent if the source cannot list. */
  window?: { from: number; to: number };
}

/** Sweeps if one is due and the lease is free. A failure is logged and stored in the source's state. */
export async function runScheduledSweep(target: SweepTarget, signal: AbortSignal): Promise<void> {
  const { context, source, api } = target;
  await context.sources.prepare(source.name);
  const isDue = (state: SweepState): boolean =>
    getNextSweepTime(state, getSweepInterval(source, api), context.now()) <= context.now();
  const lease = await SweepLease.acquire(context, source, isDue);
  if (!lease) return;
  await runLeasedSweep(lease, target, { signal }).catch((error: unknown) => {
    const isLogged = error instanceof PaidOnceError && error.code === "provider_failed";
    if (!isLogged && !signal.aborted && !lease.signal.aborted) throw error;
  });
}

/** Sweeps now, after any sweep that is running. Throws unless the provider was read completely. */
export async function runManualSweep(context: AppContext, source: Source, options: SweepOptions): Promise<SweepResult> {
  const { api } = source.adapter;
  const { covers, caveat } = getSweepCoverage(source);
  if (!api || covers === "nothing") throw new PaidOnceError("conflict", caveat as string);
  if (covers !== "all" && options.from !== undefined)
    throw new PaidOnceError("conflict", `${caveat} Omit \`from\`.`, { field: "from" });
  const target = { context, source, api, isScheduled: false };
  if (options.dryRun) return runDrySweep(target, options);
  await context.sources.prepare(source.name);
  // Long enough for the lease of a crashed process to expire.
  const deadline = context.now() + 2 * LEASE_MS;
  while (context.now() < deadline) {
    const lease = await SweepLease.acquire(context, source, () => true);
    if (lease) return runLeasedSweep(lease, target, options);
    await sleep(context.settings.clock, LEASE_POLL_INTERVAL_MS, options.signal, true);
  }
  throw new PaidOnceError("conflict", `Another sweep of ${source.name} is still running. Try again when it has ended.`);
}

async function runLeasedSweep(lease: SweepLease, target: SweepTarget, options: SweepOptions): Promise<SweepResult> {
  const { context, source, isScheduled } = target;
  const initialState = lease.state;
  const findings = new SweepFindings(false);
  const signal = AbortSignal.any([lease.signal, ...(options.signal ? [options.signal] : [])]);
  const getTotals = (): SweepState => ({
    lastRecovered: findings.recovered,
    recovered: (initialState.recovered ?? 0) + findings.recovered,
  });
  const reportFailure = (reason: string): SweepState => {
    context.log.error({ source: source.name, error: reason }, "sweep failed");
    const { since = context.now(), count = 0 } = initialState.failing ?? {};
    return { failing: { since, count: count + 1, reason }, unfinished: undefined };
  };
  let finalState: SweepState = {};
  const run: SweepRun = {
    ...target,
    signal,
    findings,
    getState: () => lease.state,
    saveState: (changes) => lease.save({ ...changes, ...getTotals() }),
    execute: (command) => context.execute(command, { background: isScheduled }),
  };
  try {
    const result = await runSweep(run, options);
    finalState = { lastGoodAt: context.now(), failing: undefined, unfinished: undefined, stalls: undefined };
    return result;
  } catch (error) {
    if (!signal.aborted) finalState = reportFailure(getErrorMessage(error));
    else if (isScheduled) {
      const stalls =
        serializeProgress(lease.state) === serializeProgress(initialState) ? (initialState.stalls ?? 0) + 1 : 0;
      finalState = { stalls, ...(stalls >= MAX_STALLS && reportFailure(STALLED_MESSAGE)) };
    }
    throw error;
  } finally {
    const count = findings.recovered;
    if (count > 0) context.log.warn({ source: source.name, count }, "recovered payments that no webhook had brought");
    cacheIdConfirmation(source, lease.state);
    await lease.release({ ...finalState, ...getTotals() });
  }
}

const serializeProgress = ({ read, pass, rereadPass, rotations }: SweepState): string =>
  JSON.stringify([read, pass?.bookmark, rereadPass?.bookmark, rotations]);

/** Takes no lease and writes nothing, not even the source's cut-over. */
async function runDrySweep(target: SweepTarget, options: SweepOptions): Promise<SweepResult> {
  const saved = repairFutureTimes((await loadSweepState(target.context, target.source)).state, target.context.now());
  let state: SweepState = { ...saved, pass: undefined, askedPass: undefined };
  const run: SweepRun = {
    ...target,
    signal: options.signal ?? new AbortController().signal,
    findings: new SweepFindings(true),
    getState: () => state,
    async saveState(changes) {
      state = { ...state, ...changes };
    },
    execute: (command) => target.context.execute(toDryRun(command), { background: true }),
  };
  return runSweep(run, options);
}

function runSweep(unguardedRun: SweepRun, { from, onProgress }: SweepOptions): Promise<SweepResult> {
  const { source, api, signal, findings } = unguardedRun;
  const run: SweepRun = {
    ...unguardedRun,
    async saveState(changes) {
      signal.throwIfAborted();
      await unguardedRun.saveState(changes);
      onProgress?.(findings);
    },
  };
  async function runSteps(): Promise<SweepResult> {
    const window = api.list && (await readList(run, from));
    // The daily pass runs last, because it may be long. A failed poll request must not prevent it.
    await pollPendingItems(run).finally(() =>
      window && from === undefined && !signal.aborted ? rereadList(run, window.from) : undefined,
    );
    return { findings, window };
  }
  const result = runSteps().catch((error: unknown) => Promise.reject(toProviderFailure(source, error)));
  // A request in flight cannot be cancelled, and may take twenty seconds.
  return raceWithSignal(result, signal);
}
