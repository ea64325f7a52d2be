import type { Command } from "commander";
import { isLastRequestRejected } from "../../api/format.js";
import { loadMerchants } from "../../api/merchants.js";
import type { StatusView } from "../../api/status.js";
import { addReportOptions, type Flags, formatCommandLine } from "../flags.js";
import { createTablePrinter, printSection } from "../format.js";
import { createAction, type Invocation } from "../invocation.js";
import { printLines, printTable } from "../output.js";
import { printDestinations } from "./destinations.js";

export function defineCommand(command: Command): void {
  addReportOptions(command, "only this merchant").action(createAction(showStatus));
}

async function showStatus({ paidonce, application, flags, printResult }: Invocation): Promise<void> {
  const merchants = await loadMerchants(application, flags);
  const statuses = await Promise.all(merchants.map((merchant) => paidonce.status({ merchant })));
  printResult(statuses.length === 1 ? statuses[0] : statuses, () => {
    for (const status of statuses) {
      if (statuses.length > 1) printLines(`Merchant ${status.merchant}`);
      printStatus(status, flags);
    }
  });
}

function printStatus(view: StatusView, flags: Flags): void {
  const { merchant, reviews, tasks, events, sources, removedSources, destinations } = view;
  const waiting = Object.entries({
    "open reviews": reviews,
    "tasks waiting": tasks.pending,
    "tasks running": tasks.running,
    "tasks in doubt": tasks.unknown,
    "tasks failed": tasks.failed,
    "events to fetch": events.received,
    "events being fetched": events.processing,
  }).filter(([, { count }]) => count > 0);
  if (waiting.length === 0 && removedSources.every(({ waitingPayments }) => waitingPayments === 0))
    printLines("Nothing is waiting.");
  const rows = waiting.map(([name, { count, oldestAt }]) => [name, count, oldestAt]);
  if (rows.length > 0) printTable(["WAITING", "COUNT", "OLDEST"], rows);
  const suspended = destinations.filter(({ status }) => status !== "active");
  printSection(suspended, printDestinations);
  printLines("");
  printSources(sources);
  for (const { name, openReviews, waitingPayments } of removedSources)
    printLines(
      `${name} is no longer configured. Open reviews: ${openReviews}. Payments waiting for findOrder: ${waitingPayments}.`,
    );
  const merchantFlags = { ...flags, merchant };
  const hasRejections = sources.some(isLastRequestRejected);
  const hints = [
    reviews.count > 0 && `See the reviews: ${formatCommandLine(merchantFlags, "reviews", "list")}`,
    tasks.pending.count > 0 &&
      `See why tasks wait: ${formatCommandLine(merchantFlags, "tasks", "list", "--status", "pending")}`,
    ...suspended.map(({ name, status, pausedMerchants, nextProbeAt }) => {
      const scope = pausedMerchants.length > 0 ? ["--merchant", merchant] : [];
      const resume = formatCommandLine({ config: flags.config }, "destinations", "resume", name, ...scope);
      return status === "paused"
        ? `Tasks for ${name} wait because it is paused. Resume it: ${resume}`
        : `Tasks for ${name} wait because its circuit is open. One is tried from ${nextProbeAt}. Try all now: ${resume}`;
    }),
    hasRejections && `See why webhooks are rejected: ${formatCommandLine({ config: flags.config }, "doctor")}`,
  ].filter((hint) => hint !== false);
  if (hints.length > 0) printLines("", ...hints);
}

const printSources = createTablePrinter<StatusView["sources"][number]>({
  SOURCE: "name",
  PROVIDER: "provider",
  MODE: "mode",
  RECOVERY: (source) => (source.recovers ? "on" : "off"),
  "LAST WEBHOOK": (source) => source.lastWebhookAt ?? "never",
  "LAST REJECTION": ({ rejections: [last] }) => last && `${last.at} ${last.reason}`,
});
