import type { Source } from "../../config/sources.js";
import type { AppContext } from "../../engine/context.js";
import type { ProviderApi } from "../../providers/provider.js";
import { loadProgress, type TimeCursor, type VersionedState } from "../../store/queries/sweeps.js";
import { HOUR_MS, MINUTE_MS } from "../../util/time.js";
import { cacheIdConfirmation } from "../webhooks/id-confirmation.js";

/** A stored time that is further ahead than this was written under a wrong clock. */
const MAX_CLOCK_SKEW_MS = 5 * MINUTE_MS;
const MAX_CURSOR_STALL_MS = HOUR_MS;

export const isInFuture = (time: number | undefined, now: number): boolean => (time ?? 0) > now + MAX_CLOCK_SKEW_MS;

/** One scan of the provider's list. Its window is fixed, so that it can be resumed. */
export interface Pass {
  from: number;
  to: number;
  /** The adapter's token for the page after the last recorded one. */
  bookmark?: string;
  /** The provider's clock at the first page. Nothing after it has been read, even if `to` is later. */
  providerTime?: number;
}

/** One polling cycle over open orders or pending payments. The rate limit may spread it over several sweeps. */
export interface Rotation {
  before?: TimeCursor;
  startedAt?: number;
  /** A request in this cycle failed. */
  missed?: boolean;
  /** The start of the last cycle in which no request failed. */
  coveredAt?: number;
}

/** Stored as JSON, like `Pass` and `Rotation`, so a renamed key needs a migration. */
export interface SweepState {
  /** The cursor: the period for which the provider's list has been read completely. */
  read?: { from: number; to: number };
  /** Unfinished passes: the scheduled one, and a manual one with `from`. */
  pass?: Pass;
  askedPass?: Pass;
  /** The unfinished daily pass over the last few days, and when the last one began. */
  rereadPass?: Pass;
  rereadAt?: number;
  /** The start of the first sweep since the cursor last moved. */
  cursorStalledSince?: number;
  /** Some row has opened a review, so readable rows are checked for one to close. */
  hadUnreadableRows?: true;
  rotations?: Record<string, Rotation>;
  /** `emptyAt` of the token bucket for scheduled poll requests. */
  allowanceSpentTo?: number;
  /** When listed ids were seen to equal those in webhooks, and whether a payment has been held until then. */
  idsConfirmedAt?: number;
  heldForIds?: true;
  leaseUntil?: number;
  /** The last sweep did not finish, so the next is due at once. */
  unfinished?: true;
  /** The number of consecutive sweeps that were aborted without progress. */
  stalls?: number;
  lastRunAt?: number;
  lastGoodAt?: number;
  failing?: { since: number; count: number; reason: string };
  lastRecovered?: number;
  recovered?: number;
}

/** Times are epoch milliseconds. */
export interface SweepStatus {
  /** `all`: the provider lists its payments. `known`: it can only be polled for open orders and pending payments. */
  covers: "all" | "known" | "nothing";
  /** What cannot be recovered, in a sentence. Null if `covers` is `all`. */
  caveat: string | null;
  everyMs: number | null;
  running: boolean;
  /** When the latest sweep began, and when the latest successful one ended. */
  lastRunAt: number | null;
  lastGoodAt: number | null;
  /** The provider's list has been read completely up to this time. */
  readUntil: number | null;
  failing: Required<SweepState>["failing"] | null;
  /** Payments that no webhook had reported: in the latest sweep, and in total. */
  lastRecovered: number;
  recovered: number;
  nextDueAt: number | null;
}

export async function loadSweepState({ store }: AppContext, source: Source): Promise<VersionedState<SweepState>> {
  const saved = await loadProgress<SweepState>(store, source.name, {});
  cacheIdConfirmation(source, saved.state);
  return saved;
}

export const isLeased = ({ leaseUntil = 0 }: SweepState, now: number): boolean =>
  leaseUntil > now && !isInFuture(leaseUntil, now);

export function getSweepCoverage({ name, provider, adapter: { api } }: Source): Pick<SweepStatus, "covers" | "caveat"> {
  if (api?.list) return { covers: "all", caveat: null };
  if (api?.byId || api?.byReference) {
    const polled = api.byReference ? "open orders and pending payments" : "pending payments";
    const caveat = `Source ${name} cannot list payments, so only ${polled} are polled. Any other missed payment, such as a top-up, is not found.`;
    return { covers: "known", caveat };
  }
  const option = ["api", "lookup"].find((key) => key in provider.options.shape);
  const advice = option ? `Set sources.${name}.${option}.` : `paidonce has no way to query ${provider.title}.`;
  return { covers: "nothing", caveat: `Source ${name} cannot ask its provider about payments. ${advice}` };
}

export const hasUnconfirmedIds = (api: ProviderApi, { idsConfirmedAt }: SweepState): boolean =>
  api.listedIdsUnconfirmed === true && idsConfirmedAt === undefined;

export const getSweepInterval = (source: Source, api: ProviderApi): number =>
  source.recoverEveryMs ?? api.schedule.everyMs;

/** Aligned to multiples of `intervalMs`. If it counted from the last sweep, a cron job of that period would skip every second one. */
export function getNextSweepTime({ lastRunAt, unfinished }: SweepState, intervalMs: number, now: number): number {
  if (lastRunAt === undefined || unfinished || isInFuture(lastRunAt, now)) return 0;
  return lastRunAt - (lastRunAt % intervalMs) + intervalMs;
}

/** A sweep that keeps receiving pages has no error to report, so its failure is derived from the cursor. */
function getCursorStall({ cursorStalledSince: since }: SweepState, now: number): SweepStatus["failing"] {
  if (since === undefined || now - since < MAX_CURSOR_STALL_MS) return null;
  const reason =
    "The cursor has not moved for an hour: no sweep reached the end of the provider's list, or its clock has stopped.";
  return { since, count: 1, reason };
}

export async function getSweepStatus(context: AppContext, source: Source): Promise<SweepStatus> {
  const { state } = await loadSweepState(context, source);
  const { covers, caveat } = getSweepCoverage(source);
  const { api } = source.adapter;
  const everyMs = api && covers !== "nothing" ? getSweepInterval(source, api) : null;
  const now = context.now();
  return {
    covers,
    caveat,
    everyMs,
    running: isLeased(state, now),
    lastRunAt: state.lastRunAt ?? null,
    lastGoodAt: state.lastGoodAt ?? null,
    readUntil: state.read?.to ?? null,
    failing: everyMs === null ? null : (state.failing ?? getCursorStall(state, now)),
    lastRecovered: state.lastRecovered ?? 0,
    recovered: state.recovered ?? 0,
    nextDueAt: everyMs === null ? null : getNextSweepTime(state, everyMs, now) || Math.min(state.lastRunAt ?? now, now),
  };
}
