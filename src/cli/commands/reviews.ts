import { type Command, Option } from "commander";
import { ACTION_DESCRIPTIONS } from "../../api/format.js";
import { ACTIONS, type Action, REVIEW_REASONS } from "../../api/index.js";
import type { ReviewView } from "../../api/schemas/records.js";
import { PaidOnceError } from "../../util/errors.js";
import { addPreviewOptions, type ConfirmFlags, runWithPreview } from "../confirm.js";
import { addNoteOption, addReportOptions } from "../flags.js";
import { createTablePrinter, formatTime, printFields } from "../format.js";
import { addSubcommand, type Invocation } from "../invocation.js";
import { addListCommand, addPeriodOptions, createListAction, type ListFunction } from "../list.js";

/** The most reviews that the library resolves in one transaction. */
const MAX_BATCH_SIZE = 1000;

export interface ResolutionFlags extends ConfirmFlags {
  note?: string;
  order?: string;
  result?: string;
}

interface SelectionFlags {
  reason?: string;
  source?: string;
}

export const toCommandName = (action: Action): string => action.replace("_", "-");

export function defineCommand(group: Command): void {
  addReportOptions(group);
  addPeriodOptions(addListCommand(group, "list the open ones, newest first"))
    .addOption(new Option("--status <status>").choices(["open", "resolved", "all"]).default("open"))
    .action(createListAction("reviews", listReviews, printReviews));
  addSubcommand(group, "show <id>", "show a review, and the actions that it allows", showReview);
  const assignCommand = addSubcommand(group, "assign <id>", ACTION_DESCRIPTIONS.assign, assignReview);
  addResolutionOptions(assignCommand, "assign").requiredOption("--order <reference>", "the order to pay");
  for (const action of ACTIONS.filter((name) => name !== "assign")) {
    const resolveSelected = async (invocation: Invocation<ResolutionFlags & SelectionFlags>, ids: string[]) =>
      resolveReviews(invocation, action, await selectReviewIds(invocation, action, ids));
    const usage = `${toCommandName(action)} [ids...]`;
    const reason = new Option("--reason <reason>", "instead of ids: every open review with this reason");
    addResolutionOptions(addSubcommand(group, usage, ACTION_DESCRIPTIONS[action], resolveSelected), action)
      .addOption(reason.choices(REVIEW_REASONS))
      .option("--source <name>", "with --reason: only this source's");
  }
}

const listReviews: ListFunction<ReviewView> = (paidonce, { status, ...options }) =>
  paidonce.reviews.list({ ...options, status: status === "all" ? undefined : status });

const assignReview = (invocation: Invocation<ResolutionFlags>, id: string): Promise<void> =>
  resolveReviews(invocation, "assign", [id]);

export function addResolutionOptions(command: Command, action: Action): Command {
  if (action === "mark_done") command.alias(action).option("--result <text>", "the external reference to store");
  return addPreviewOptions(addNoteOption(command));
}

export function resolveReviews(
  { paidonce, scope, flags }: Invocation<ResolutionFlags>,
  action: Action,
  ids: readonly string[],
): Promise<void> {
  const { note, order, result } = flags;
  return runWithPreview(flags, ({ preview, token }) =>
    paidonce.reviews.resolveMany(ids, { action, note, order, result, token }, { ...scope, preview }),
  );
}

async function selectReviewIds(
  { paidonce, scope, flags: { reason, source } }: Invocation<SelectionFlags>,
  action: Action,
  ids: string[],
): Promise<string[]> {
  if (ids.length > 0 ? reason !== undefined || source !== undefined : reason === undefined)
    throw new PaidOnceError("invalid", "Give either the ids of reviews, or --reason (optionally with --source).");
  if (ids.length > 0) return ids;
  const isSelected = (review: ReviewView): boolean =>
    review.reason === reason && review.actions.includes(action) && (source ?? review.source) === review.source;
  const selectedIds: string[] = [];
  let after: string | undefined;
  do {
    const { data, next } = await paidonce.reviews.list({ ...scope, status: "open", limit: MAX_BATCH_SIZE, after });
    selectedIds.push(...data.filter(isSelected).map(({ id }) => id));
    after = next ?? undefined;
  } while (after && selectedIds.length <= MAX_BATCH_SIZE);
  if (selectedIds.length === 0) {
    const description = `${reason} review${source ? ` of ${source}` : ""}`;
    throw new PaidOnceError("not_found", `No open ${description} allows ${toCommandName(action)}. Nothing was done.`);
  }
  if (selectedIds.length > MAX_BATCH_SIZE)
    process.stderr.write(`This resolves only the newest ${MAX_BATCH_SIZE}. Run it again for the rest.\n`);
  return selectedIds.slice(0, MAX_BATCH_SIZE);
}

async function showReview({ paidonce, scope, printResult }: Invocation, id: string): Promise<void> {
  printResult(await paidonce.reviews.get(id, scope), ({ resolution, ...review }) =>
    printFields({
      Review: review.id,
      Status: review.status,
      Reason: review.reason,
      Detail: review.detail,
      Source: review.source,
      Payment: review.payment?.id,
      Order: review.order,
      Offer: review.offer,
      Task: review.task,
      Event: review.event,
      Opened: formatTime(review.createdAt),
      Actions: review.actions.map(toCommandName).join(", "),
      Resolved: resolution && `${formatTime(resolution.at)} by ${resolution.by}`,
      Action: resolution?.action,
      Note: resolution?.note,
    }),
  );
}

const printReviews = createTablePrinter<ReviewView>({
  REVIEW: "id",
  REASON: "reason",
  PAYMENT: ({ payment }) => payment && `${payment.source} ${payment.id}`,
  ORDER: "order",
  OPENED: (review) => formatTime(review.createdAt),
  ACTIONS: ({ actions, resolution }) =>
    resolution ? `(${resolution.action ?? "closed"} by ${resolution.by})` : actions.map(toCommandName).join(", "),
});
