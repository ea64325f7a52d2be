import { createInterface } from "node:readline";
import type { Command } from "commander";
import type { ActionResult } from "../api/index.js";
import { PaidOnceError } from "../util/errors.js";
import { escapeForTerminal, printJson, printLines } from "./output.js";

export interface ConfirmFlags {
  yes?: boolean;
  preview?: boolean;
  token?: string;
  json?: boolean;
}

export const addYesOption = (command: Command): Command => command.option("-y, --yes", "apply without a prompt");

export function addPreviewOptions(command: Command): Command {
  return addYesOption(command)
    .option("--preview", "print the changes and a token, and apply nothing")
    .option("--token <token>", "apply without a prompt, unless the changes differ from that preview");
}

const formatBullets = (changes: readonly string[]): string[] => changes.map((change) => `  - ${change}`);

/** Throws unless the operator confirms. Prompts on standard error, so standard output has only the result. */
export async function confirmChanges(changes: readonly string[]): Promise<void> {
  const { stdin, stderr } = process;
  stderr.write(`${["If you go on:", ...formatBullets(changes)].map(escapeForTerminal).join("\n")}\n`);
  const message = "Nothing was done, because standard input is not a terminal. Add --yes to apply it.";
  if (!stdin.isTTY) throw new PaidOnceError("invalid", message);
  const readline = createInterface({ input: stdin, output: stderr });
  // Ctrl-C and Ctrl-D close the interface without calling back.
  const answer = await new Promise<string>((resolve) =>
    readline.on("close", () => resolve("")).question("Go on? [y/N] ", resolve),
  );
  readline.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new PaidOnceError("conflict", "Nothing was done.");
}

type ApplyAction = (options: { preview?: true; token?: string }) => Promise<ActionResult>;

/** Previews an action, prompts, and applies exactly the previewed changes. */
export async function runWithPreview(
  { yes, preview, token, json }: ConfirmFlags,
  applyAction: ApplyAction,
): Promise<void> {
  const shouldPrompt = !preview && !yes && token === undefined;
  const result = await (shouldPrompt ? confirmAndApply(applyAction) : applyAction(preview ? { preview } : { token }));
  if (json) printJson(result);
  else if (preview)
    printLines("It would do this:", ...formatBullets(result.changes), `To do just that: --token ${result.token}`);
  else printLines("Done:", ...formatBullets(result.changes));
}

async function confirmAndApply(applyAction: ApplyAction): Promise<ActionResult> {
  for (;;) {
    const { changes, token } = await applyAction({ preview: true });
    await confirmChanges(changes);
    try {
      return await applyAction({ token });
    } catch (error) {
      if (!(error instanceof PaidOnceError && error.code === "stale_preview")) throw error;
      process.stderr.write("Something changed since the preview, so nothing was done.\n");
    }
  }
}
