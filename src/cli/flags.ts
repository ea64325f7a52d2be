import type { Command } from "commander";

export const DEFAULT_CONFIG_PATH = "paidonce.yaml";

export interface Flags {
  config: string;
  merchant?: string;
  json?: boolean;
}

export const addConfigOption = (command: Command): Command =>
  command.option("-c, --config <file>", "the configuration file", DEFAULT_CONFIG_PATH);
export const addJsonOption = (command: Command): Command => command.option("--json", "print JSON");
export const addNoteOption = (command: Command): Command => command.option("--note <text>", "why, for the audit trail");

/** Options of a command about one merchant. They may precede or follow a subcommand. */
export function addReportOptions(command: Command, merchantHelp = 'the merchant (default: "default")'): Command {
  addConfigOption(command).option("--merchant <name>", merchantHelp);
  return addJsonOption(command).configureHelp({ showGlobalOptions: true });
}

/** Converts a plain date to that day's start in UTC. The library validates other values. */
export const expandDateToUtcTime = (text: string): string => text.replace(/^\d{4}-\d\d-\d\d$/, "$&T00:00:00Z");

const quoteShellArgument = (argument: string): string =>
  /^[\w./:@-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`;

/** Formats a suggested shell command that uses the same configuration and merchant. */
export function formatCommandLine({ config, merchant = "default" }: Flags, ...args: string[]): string {
  if (merchant !== "default") args.push("--merchant", merchant);
  if (config !== DEFAULT_CONFIG_PATH) args.push("--config", config);
  return ["npx", "paidonce", ...args].map(quoteShellArgument).join(" ");
}
