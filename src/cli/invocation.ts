import type { Command } from "commander";
import type { ActorScope } from "../api/scope.js";
import { Application } from "../app/application.js";
import { createFacade, type PaidOnce } from "../paidonce.js";
import { withConfigFile } from "./config.js";
import type { Flags } from "./flags.js";
import { printJson } from "./output.js";

export interface Invocation<ExtraFlags = object> {
  paidonce: PaidOnce;
  application: Application;
  /** The merchant, and the actor for the audit trail. */
  scope: ActorScope;
  flags: Flags & ExtraFlags;
  /** Prints `value` as JSON with `--json`, and otherwise calls `printText`. */
  printResult<T>(value: T, printText: (value: T) => void): void;
}

/** Runs `callback`, then closes the application. Only the server delivers tasks and logs to standard output. */
export function withPaidOnce<ExtraFlags extends Flags, T>(
  flags: ExtraFlags,
  callback: (invocation: Invocation<ExtraFlags>) => Promise<T>,
  { isServer = false } = {},
): Promise<T> {
  const user = process.env.SUDO_USER ?? process.env.USER ?? process.env.USERNAME;
  const scope = { merchant: flags.merchant, actor: user ? `cli:${user}` : "cli" };
  const printResult: Invocation["printResult"] = (value, printText) =>
    flags.json ? printJson(value) : printText(value);
  return withConfigFile(flags, async (options) => {
    const log = isServer ? (options.log ?? "info") : "silent";
    const application = new Application({ ...options, log }, { delivers: isServer });
    const { http } = application.getSettings();
    try {
      return await callback({ paidonce: createFacade(application), application, scope, flags, printResult });
    } finally {
      await application.stop();
      // A command may have made requests without ever opening the database.
      await http.close();
    }
  });
}

type ActionCallback<ExtraFlags, Args extends unknown[]> = (
  invocation: Invocation<ExtraFlags>,
  ...args: Args
) => Promise<void>;

/** Adds a subcommand whose action is `callback`, and returns it so that options can be chained. */
export function addSubcommand<ExtraFlags, Args extends unknown[]>(
  group: Command,
  usage: string,
  description: string,
  callback: ActionCallback<ExtraFlags, Args>,
): Command {
  return group.command(usage).description(description).action(createAction(callback));
}

/** Wraps `callback` as a Commander action. It receives the invocation, then the command's arguments. */
export function createAction<ExtraFlags, Args extends unknown[]>(
  callback: ActionCallback<ExtraFlags, Args>,
): (this: Command) => Promise<void> {
  return function () {
    const flags = this.optsWithGlobals<Flags & ExtraFlags & object>();
    return withPaidOnce(flags, (invocation) => callback(invocation, ...(this.processedArgs as Args)));
  };
}
