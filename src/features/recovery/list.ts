import { getSource } from "../../domain/model/config.js";
import type { Fact } from "../../domain/model/fact.js";
import type { TimeWindow } from "../../providers/provider.js";
import { checkPageCount } from "../../providers/shared/pagination.js";
import { findSucceededIds } from "../../store/queries/sweeps.js";
import { DAY_MS, HOUR_MS } from "../../util/time.js";
import { rewindCursor } from "./future-times.js";
import { verifyListedIds } from "./listed-ids.js";
import { recordListedFacts } from "./record.js";
import { RowReviews } from "./row-reviews.js";
import { hasUnconfirmedIds, type Pass, type SweepState } from "./state.js";
import type { SweepRun } from "./sweep-run.js";

/** Lists lag behind payments, and the provider's clock may differ from ours. */
const OVERLAP_MS = HOUR_MS;
/** How late a payment may be listed, and still be found by the daily pass. */
const REREAD_MS = 3 * DAY_MS;

type PassKey = "pass" | "askedPass" | "rereadPass";

/** Reads the provider's list up to now: from `from` if it is set, else from the cursor. */
export async function readList(run: SweepRun, from: number | undefined): Promise<{ from: number; to: number }> {
  const to = run.context.now();
  const passKey = from === undefined ? "pass" : "askedPass";
  if (from === undefined && run.getState().cursorStalledSince === undefined)
    await run.saveState({ cursorStalledSince: to });
  await confirmIds(run, from ?? run.getState().pass?.from ?? getFirstUnreadTime(run));
  const unfinished = run.getState()[passKey];
  const resumed =
    unfinished?.bookmark !== undefined && unfinished.from === (from ?? unfinished.from) ? unfinished : undefined;
  if (resumed) await readPass(run, passKey, resumed);
  const start =
    resumed && from !== undefined ? Math.max(from, resumed.to - OVERLAP_MS) : (from ?? getFirstUnreadTime(run));
  const pass = { from: Math.min(start, to), to };
  await readPass(run, passKey, pass);
  return { from: resumed?.from ?? pass.from, to };
}

/** Once a day, rereads the last `REREAD_MS`, up to `listedFrom`, where this sweep's own window began. */
export async function rereadList(run: SweepRun, listedFrom: number): Promise<void> {
  const { rereadAt, rereadPass } = run.getState();
  if (rereadPass) return readPass(run, "rereadPass", rereadPass);
  const now = run.context.now();
  if (rereadAt !== undefined && now - rereadAt < DAY_MS) return;
  const { since } = getSource(run.context.config, run.source.name);
  const from = Math.max(since, Math.min(rereadAt ?? now, listedFrom) - REREAD_MS);
  const pass = from < listedFrom ? { from, to: listedFrom } : undefined;
  await run.saveState({ rereadAt: now, rereadPass: pass });
  if (pass) await readPass(run, "rereadPass", pass);
}

/** Payments before `since` are never read. If `since` was moved back, reading restarts from it. */
function getFirstUnreadTime({ context, source, getState }: SweepRun, overlapMs = OVERLAP_MS): number {
  const { since } = getSource(context.config, source.name);
  const { read } = getState();
  return read && read.from <= since ? Math.max(since, read.to - overlapMs) : since;
}

async function confirmIds(run: SweepRun, from: number): Promise<void> {
  const { context, source, api, signal, getState, saveState } = run;
  if (!hasUnconfirmedIds(api, getState()) || !(await verifyListedIds(context, source, signal, from))) return;
  // Payments held for unconfirmed ids may be anywhere in the period already read, so it is read again.
  const reread = getState().heldForIds && { read: undefined, pass: undefined, heldForIds: undefined };
  await saveState({ idsConfirmedAt: context.now(), ...reread });
}

async function readPass(run: SweepRun, passKey: PassKey, pass: Pass): Promise<void> {
  const { api, signal } = run;
  const { from, to } = pass;
  const { since } = getSource(run.context.config, run.source.name);
  const bookmark = { at: pass.bookmark };
  const reviews = new RowReviews(run, from);
  const { onRow } = reviews;
  const selectUnknown: TimeWindow["selectUnknown"] = (facts) => selectUnrecordedFacts(run, since, facts);
  const window: TimeWindow = { from, to, since, bookmark, onRow, selectUnknown };
  let { providerTime } = pass;
  let pageCount = 0;
  try {
    for await (const facts of api.list?.(window, signal) ?? []) {
      providerTime ??= api.getProviderTime?.();
      await recordListedFacts(run, facts, passKey !== "askedPass", onRow);
      await reviews.flush(facts);
      run.findings.listed += facts.length;
      pageCount++;
      await run.saveState({ [passKey]: { from, to, providerTime, bookmark: bookmark.at } });
      checkPageCount(pageCount);
    }
  } catch (error) {
    // The provider may have rejected the bookmark, so the next sweep restarts the window.
    if (pageCount === 0 && !signal.aborted)
      await run.saveState({ [passKey]: passKey === "rereadPass" ? { from, to } : undefined });
    throw error;
  }
  await reviews.flush([]);
  const cursor = passKey === "rereadPass" ? {} : moveCursor(run, pass, providerTime ?? api.getProviderTime?.());
  await run.saveState({ [passKey]: undefined, ...cursor });
}

async function selectUnrecordedFacts(run: SweepRun, since: number, facts: readonly Fact[]): Promise<Fact[]> {
  const candidates = facts.filter(({ paidAt }) => paidAt !== undefined && paidAt >= since);
  const ids = candidates.map(({ id }) => id);
  const recordedIds = await findSucceededIds(run.context.store, run.source.name, ids);
  return candidates.filter(({ id }) => !recordedIds.has(id));
}

function moveCursor(run: SweepRun, pass: Pass, providerTime: number | undefined): SweepState {
  const { read: previous } = run.getState();
  // A resumed pass has an old `providerTime`, so the cursor is compared with the latest one.
  const rewound = rewindCursor(previous, run.api.getProviderTime?.() ?? Infinity);
  if (rewound !== previous) return { read: rewound };
  const to = Math.min(pass.to, providerTime ?? Infinity);
  const read = extendCursor(run, { from: Math.min(pass.from, to), to });
  const hasMoved = read !== undefined && (read.to > (previous?.to ?? 0) || read.to >= pass.to);
  return hasMoved ? { read, cursorStalledSince: undefined } : { read };
}

/** The cursor moves only over a window that was read completely and is contiguous with the period already read. */
function extendCursor(run: SweepRun, { from, to }: Pass): SweepState["read"] {
  const { read } = run.getState();
  if (from > getFirstUnreadTime(run, 0)) return read;
  const isContiguous = read !== undefined && from <= read.to && read.from <= to;
  return isContiguous ? { from: Math.min(from, read.from), to: Math.max(to, read.to) } : { from, to };
}
