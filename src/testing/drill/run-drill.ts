import { sleep, systemClock } from "../../util/clock.js";
import { formatCount } from "../../util/text.js";
import { BASELINE, CASES, type DrillCase, type DrillContext, isAcknowledged, type SendResult } from "./cases.js";
import type { Counts } from "./receiver.js";

const POLL_INTERVAL_MS = 200;
const FLAGS = { createOrder: "--create-order", restart: "--restart" };

export interface DrillRow {
  case: string;
  result: "passed" | "failed" | "not judged";
  detail: string;
}

export interface DrillSettings extends Omit<DrillContext, "waitUntil"> {
  /** The timeout for the expected counts to be reached. */
  waitMs: number;
  /** The further delay before the final counts are read, so that late duplicates are detected. */
  quietMs: number;
}

/** Runs the baseline and then each case against `settings.receiver`. */
export async function runDrill(settings: DrillSettings): Promise<DrillRow[]> {
  const context: DrillContext = {
    ...settings,
    async waitUntil(condition) {
      const deadline = Date.now() + settings.waitMs;
      while (!(await condition())) {
        if (Date.now() >= deadline) return false;
        await sleep(systemClock, POLL_INTERVAL_MS);
      }
      return true;
    },
  };
  const baseline = await runCase(context, BASELINE, settings.quietMs);
  const rows = [baseline];
  for (const drillCase of CASES) {
    const { name, requiredHook } = drillCase;
    const missingHook = requiredHook && !context.receiver[requiredHook] ? `needs ${FLAGS[requiredHook]}` : undefined;
    const skipReason = baseline.result === "passed" ? missingHook : "a single valid payment must pass first";
    if (skipReason) rows.push({ case: name, result: "not judged", detail: skipReason });
    else rows.push(await runCase(context, drillCase, settings.quietMs));
  }
  return rows;
}

async function runCase(context: DrillContext, { name, send }: DrillCase, quietMs: number): Promise<DrillRow> {
  const createRow = (result: DrillRow["result"], detail: string): DrillRow => ({ case: name, result, detail });
  const sendResult = await send(context);
  const { statuses, expected } = sendResult;
  if (statuses.length === 0) return createRow("not judged", "no such request can be built for this provider");
  const errors = getStatusErrors(sendResult);
  // If every valid request was rejected, the counts cannot be reached, so they are not awaited.
  for (const { reference, records, effects } of sendResult.isValid && !statuses.some(isAcknowledged) ? [] : expected) {
    const isReached = (actual: Counts): boolean => actual.records >= records && actual.effects >= effects;
    if (!(await context.waitUntil(() => context.receiver.report(reference).then(isReached)))) break;
  }
  await sleep(systemClock, quietMs);
  for (const { reference, ...counts } of expected) {
    const actual = await context.receiver.report(reference);
    if (formatCounts(actual) === formatCounts(counts)) continue;
    errors.push(`reference ${reference} has ${formatCounts(actual)}; expected ${formatCounts(counts)}`);
    break;
  }
  if (errors.length > 0) return createRow("failed", errors.join("; "));
  const counts = `${formatCounts(expected[0] as Counts)}${expected.length > 1 ? " each" : ""}`;
  return createRow("passed", `${formatCount(statuses.length, "request")}; ${counts}`);
}

function getStatusErrors({ statuses, isValid }: SendResult): string[] {
  const unexpected = statuses.filter((status) => !(isValid ? isAcknowledged(status) : status >= 400 && status < 500));
  const actualStatuses = [...new Set(unexpected)].map((status) => status || "no response").join(", ");
  if (unexpected.length === 0) return [];
  const requestCount = formatCount(statuses.length, "request");
  return [`${unexpected.length} of ${requestCount} got ${actualStatuses}; expected ${isValid ? "2xx" : "4xx"}`];
}

const formatCounts = ({ records, effects }: Counts): string =>
  `${formatCount(records, "record")}, ${formatCount(effects, "effect")}`;
