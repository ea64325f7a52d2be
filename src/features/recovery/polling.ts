import { getSource } from "../../domain/model/config.js";
import type { Fact } from "../../domain/model/fact.js";
import type { RowListener } from "../../providers/provider.js";
import { listOpenOrders, listPendingPayments, type RangeQuery } from "../../store/queries/sweeps.js";
import { consumeToken, countTokens, type TokenBucket } from "../../util/rate-limiter.js";
import { DAY_MS, HOUR_MS } from "../../util/time.js";
import { recordListedFacts } from "./record.js";
import { RowReviews } from "./row-reviews.js";
import { getSweepInterval, type Rotation, type SweepState } from "./state.js";
import type { SweepRun } from "./sweep-run.js";

/** How long an order or a pending payment is polled, and how long after the order has expired. */
const MAX_AGE_MS = 30 * DAY_MS;
const AFTER_EXPIRY_MS = 3 * DAY_MS;
/** If the provider has a list, polling is only a fallback, and leaves the provider's rate limit to `sync`. */
const MAX_REQUESTS_WITH_LIST = 20;
const BATCH_SIZE = 200;

interface PollRequest {
  at: number;
  seq: number;
  query(onRow: RowListener): Promise<Fact[]>;
  /** A fact is skipped if it predates both the cut-over and this time. Without it, the cut-over alone decides. */
  skipBefore?: number;
}

/** Ages count from `coveredAt`, not from now, so that an order that expired during an outage is still polled. */
type PollQueue = (coveredAt: number, page: Pick<RangeQuery, "before" | "limit">) => Promise<PollRequest[]>;

/** Polls pending payments and open or recently expired orders, resuming where the last sweep stopped. */
export async function pollPendingItems(run: SweepRun): Promise<void> {
  const queues = Object.entries(createQueues(run));
  let maxRequests = run.api.list ? MAX_REQUESTS_WITH_LIST : Infinity;
  if (run.isScheduled) {
    const tokenCount = countTokens(getTokenBucket(run), run.getState().allowanceSpentTo ?? 0, run.context.now());
    maxRequests = Math.min(maxRequests, Math.floor(tokenCount) || 0);
  }
  const errors: unknown[] = [];
  for (const [index, [name, queue]] of queues.entries()) {
    const quota = Math.ceil((maxRequests - run.findings.asked) / (queues.length - index));
    await pollQueue(run, name, queue, quota).catch((error: unknown) => errors.push(error));
    run.signal.throwIfAborted();
  }
  if (errors.length > 0) throw errors[0];
}

/** The bucket holds the tokens of one sweep interval, and at least one. */
function getTokenBucket({ source, api }: SweepRun): TokenBucket {
  const intervalMs = HOUR_MS / api.schedule.questionsPerHour;
  return { intervalMs, capacity: Math.max(getSweepInterval(source, api) / intervalMs, 1) };
}

/** Today's orders have their own queue, so that a month of abandoned ones does not starve them. The keys are stored. */
function createQueues({ context, source, api, signal }: SweepRun): Record<string, PollQueue> {
  const { store } = context;
  const [byId, byReference] = [api.byId?.bind(api), api.byReference?.bind(api)];
  const queues: Record<string, PollQueue> = {};
  if (byId)
    queues.payments = async (coveredAt, page) =>
      (await listPendingPayments(store, source.name, { from: coveredAt - MAX_AGE_MS, ...page })).map((row) => ({
        ...row,
        query: (onRow) => byId(row.id, { reference: row.reference ?? undefined }, signal, onRow),
      }));
  if (!byReference) return queues;

  const listOrders = async (coveredAt: number, range: RangeQuery): Promise<PollRequest[]> =>
    (await listOpenOrders(store, source.merchant, coveredAt - AFTER_EXPIRY_MS, range)).map((row) => ({
      ...row,
      query: (onRow) => byReference(row.reference, signal, onRow),
      // A payment made before the order's registration belongs to an earlier use of the reference. Times may be in seconds.
      skipBefore: row.at - 999,
    }));
  const yesterday = context.now() - DAY_MS;
  queues.olderOrders = (coveredAt, page) =>
    listOrders(coveredAt, { from: coveredAt - MAX_AGE_MS, to: yesterday, ...page });
  queues.newOrders = (coveredAt, page) => listOrders(coveredAt, { from: yesterday, ...page });
  return queues;
}

async function sendRequest(run: SweepRun, { query, skipBefore = Infinity }: PollRequest): Promise<void> {
  const reviews = new RowReviews(run);
  const facts = await query(reviews.onRow);
  for (const fact of facts) await recordListedFacts(run, [fact], (fact.paidAt ?? 0) < skipBefore, reviews.onRow);
  await reviews.flush(facts);
}

async function pollQueue(run: SweepRun, name: string, queue: PollQueue, quota: number): Promise<void> {
  const now = run.context.now();
  const bucket = getTokenBucket(run);
  const saved = run.getState().rotations?.[name] ?? {};
  const { since } = getSource(run.context.config, run.source.name);
  const coveredAt = Math.max(saved.coveredAt ?? Math.min(now, since), now - MAX_AGE_MS);
  // A manual sweep without a quota starts a new cycle.
  let { before, startedAt = now, missed = false }: Rotation = quota === Infinity ? {} : saved;
  const saveRotation = (rotation: Rotation, changes: SweepState = {}): Promise<void> =>
    run.saveState({ ...changes, rotations: { ...run.getState().rotations, [name]: rotation } });

  for (let remaining = quota; remaining > 0;) {
    const limit = Math.min(remaining, BATCH_SIZE);
    const requests = await queue(coveredAt, { before, limit: limit + 1 });
    for (const request of requests.slice(0, limit)) {
      before = [request.at, request.seq];
      const allowanceSpentTo = consumeToken(bucket, run.getState().allowanceSpentTo ?? 0, run.context.now());
      // Saved first, so that a request that always fails consumes its token and does not block the others.
      await saveRotation({ before, startedAt, coveredAt, missed: true }, run.isScheduled ? { allowanceSpentTo } : {});
      run.findings.asked++;
      await sendRequest(run, request);
    }
    if (requests.length <= limit) {
      await saveRotation({ coveredAt: missed ? coveredAt : startedAt });
      // A sweep that only finished the previous cycle has sent no request, and would wrongly count as successful.
      return before && requests.length === 0 && remaining === quota ? pollQueue(run, name, queue, quota) : undefined;
    }
    await saveRotation({ before, startedAt, coveredAt, missed });
    remaining -= limit;
  }
}
