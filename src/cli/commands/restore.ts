import type { Command } from "commander";
import type { RestoreView } from "../../api/restore.js";
import { addYesOption, confirmChanges } from "../confirm.js";
import { addConfigOption, addJsonOption, addNoteOption } from "../flags.js";
import { printFields } from "../format.js";
import { addSubcommand, createAction, type Invocation } from "../invocation.js";
import { printLines, printTable } from "../output.js";

export function defineCommand(group: Command): void {
  addJsonOption(addConfigOption(group)).configureHelp({ showGlobalOptions: true });
  group
    .command("status", { isDefault: true })
    .description("show whether the database is in restore mode, and why")
    .action(createAction(showRestoreStatus));
  addYesOption(addNoteOption(addSubcommand(group, "finish", "end restore mode", finishRestore)));
}

async function showRestoreStatus({ paidonce, printResult }: Invocation): Promise<void> {
  printResult(await paidonce.restore.status(), printRestoreStatus);
}

async function finishRestore(invocation: Invocation<{ yes?: boolean; note?: string }>): Promise<void> {
  const { paidonce, scope, flags, printResult } = invocation;
  const { active, sources } = await paidonce.restore.status();
  if (active && !flags.yes) {
    const changes = ["restore mode ends, and payments made since the restore are delivered without doubt"];
    for (const { name } of sources.filter(({ swept }) => !swept))
      changes.push(`no sweep has read the lost period of ${name}: a webhook resent later may be delivered again`);
    for (const { name } of sources.filter(({ webhookReceived }) => !webhookReceived))
      changes.push(`${name} has received no webhook: if this is a copy that runs beside production, both may deliver`);
    await confirmChanges(changes);
  }
  printResult(await paidonce.restore.finish({ actor: scope.actor, note: flags.note }), printRestoreStatus);
}

function printRestoreStatus({ summary, lostSince, restoredAt, finishedAt, probes, sources }: RestoreView): void {
  printLines(summary ?? "The database is not in restore mode.");
  printFields({
    "Lost since": lostSince,
    "Restored at": restoredAt,
    "Finished at": finishedAt,
    "Detected by": probes.join(", "),
  });
  const formatFlag = (value: boolean): string => (value ? "yes" : "no");
  if (sources.length === 0) return;
  printTable(
    ["SOURCE", "LOST PERIOD SWEPT", "WEBHOOK SINCE THE RESTORE"],
    sources.map(({ name, swept, webhookReceived }) => [name, formatFlag(swept), formatFlag(webhookReceived)]),
  );
}
