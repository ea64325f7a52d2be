import type { Command } from "commander";
import type { Page } from "../api/index.js";
import { loadMerchants } from "../api/merchants.js";
import type { ListOptions } from "../api/scope.js";
import type { PaidOnce } from "../paidonce.js";
import { expandDateToUtcTime } from "./flags.js";
import { createAction, type Invocation } from "./invocation.js";
import { escapeForTerminal, printLines } from "./output.js";

/** Passed unparsed to the library, which validates them. */
export type ListFlags = Omit<ListOptions<never>, "merchant">;

export function addPagingOptions(command: Command): Command {
  return command
    .option("--limit <count>", "the page size, up to 1000", "50")
    .option("--after <cursor>", "continue from an earlier page's cursor");
}

export function addPeriodOptions(command: Command): Command {
  return addPagingOptions(command)
    .option("--from <time>", "only from this date (UTC) or ISO 8601 time on", expandDateToUtcTime)
    .option("--to <time>", "only before this date or time", expandDateToUtcTime);
}

/** Adds the group's default subcommand. */
export function addListCommand(group: Command, description = "list them, newest first"): Command {
  const rejectUnknownSubcommand = (list: Command): void => {
    const subcommands = group.commands.map((command) => command.name()).join(", ");
    const message = `error: after '${group.name()}' comes one of ${subcommands}; not '${escapeForTerminal(list.args[0])}'`;
    if (list.args.length > 0) list.error(message);
  };
  return group
    .command("list", { isDefault: true })
    .description(description)
    .allowExcessArguments()
    .hook("preAction", rejectUnknownSubcommand);
}

export type ListFunction<View> = (paidonce: PaidOnce, options: ListOptions<never>) => Promise<Page<View>>;

export function createListAction<View>(
  plural: string,
  list: ListFunction<View>,
  printRows: (views: View[]) => void,
): (this: Command) => Promise<void> {
  return createAction(async ({ paidonce, application, flags, printResult }: Invocation<ListFlags>) => {
    const otherMerchants = (await loadMerchants(application)).filter((merchant) => merchant !== "default");
    printResult(await list(paidonce, flags), ({ data, next }) => {
      if (data.length > 0) printRows(data);
      else printLines(`No ${plural}${flags.status ? ` with the status ${flags.status}` : ""}.`);
      if (data.length === 0 && flags.merchant === undefined && otherMerchants.length > 0)
        printLines(`For another merchant, add --merchant and one of: ${otherMerchants.join(", ")}`);
      printNextCursor(next);
    });
  });
}

export function printNextCursor(next: string | null): void {
  if (next) printLines("", `There are more. Add: --after ${next}`);
}
