import type { Source } from "../../../config/sources.js";
import type { AppContext } from "../../../engine/context.js";
import type { ProviderApi } from "../../../providers/provider.js";
import { withDeadline } from "../../../util/deadline.js";
import { getErrorMessage } from "../../../util/log.js";
import { HOUR_MS } from "../../../util/time.js";
import { compareListedIds } from "../../recovery/listed-ids.js";
import { getSweepStatus, type SweepStatus } from "../../recovery/state.js";
import { formatTimes, formatTimestamp } from "../format.js";
import { type Check, createFinding, createNote, createOkCheck } from "./check.js";

const NONEXISTENT_ID = "paidonce-doctor";
/** Allows for a cron route that runs less often than the sweep interval. */
const OVERDUE_MS = HOUR_MS;
const ID_CHECK_STATUSES = { same: "ok", not_needed: "ok", unknown: "note", differ: "finding" } as const;

/** Checks that a payment whose webhook is lost would be recovered. */
export async function checkRecovery(context: AppContext, source: Source, timeoutMs: number): Promise<Check[]> {
  const prefix = `sources.${source.name}`;
  const sweeps = await getSweepStatus(context, source);
  const checks = sweeps.caveat === null ? [] : [createNote(`${prefix}.recovery`, sweeps.caveat)];
  const { api } = source.adapter;
  if (!api || sweeps.everyMs === null) return checks;

  const runRequestCheck = (
    name: string,
    request: (signal: AbortSignal, name: string) => Promise<Check>,
  ): Promise<Check> =>
    withDeadline(context.settings.clock, timeoutMs, ({ signal }) => request(signal, name)).catch((error: unknown) =>
      createFinding(name, getErrorMessage(error)),
    );
  const apiCheck = await runRequestCheck(`${prefix}.api`, async (signal, name) => {
    await sendTestRequest(api, context.now(), signal);
    return createOkCheck(name, "The provider accepted the credentials, and its response is valid.");
  });
  checks.push(apiCheck, checkSweeps(`${prefix}.sweeps`, sweeps, context.now()));
  if (apiCheck.status !== "ok" || !api.listedIdsUnconfirmed) return checks;
  const idCheck = await runRequestCheck(`${prefix}.ids`, async (signal, name) => {
    const { verdict, detail } = await compareListedIds(context, source, signal);
    return { name, status: ID_CHECK_STATUSES[verdict], detail };
  });
  return [...checks, idCheck];
}

/** Prefers the first page of `list`, since recovery needs that permission. */
async function sendTestRequest(api: ProviderApi, now: number, signal: AbortSignal): Promise<void> {
  if (api.list) for await (const _page of api.list({ from: now - 60_000, to: now }, signal)) return;
  else if (api.byReference) await api.byReference(NONEXISTENT_ID, signal);
  else await api.byId?.(NONEXISTENT_ID, {}, signal);
}

function checkSweeps(name: string, sweeps: SweepStatus, now: number): Check {
  const { failing, lastGoodAt, everyMs, running, recovered } = sweeps;
  if (failing) {
    const { count, since, reason } = failing;
    return createFinding(name, `Sweeps have failed ${formatTimes(count)} since ${formatTimestamp(since)}: ${reason}`);
  }
  if (lastGoodAt === null)
    return createNote(name, "No sweep has completed yet. `paidonce serve`, start() and runDue() run them.");
  const lastSweep = `The last sweep completed at ${formatTimestamp(lastGoodAt)}`;
  if (!running && now - lastGoodAt > 2 * (everyMs ?? 0) + OVERDUE_MS)
    return createFinding(name, `${lastSweep}. Check that \`paidonce serve\`, start() or runDue() runs.`);
  return createOkCheck(name, `${lastSweep}. Payments recovered without a webhook: ${recovered}.`);
}
