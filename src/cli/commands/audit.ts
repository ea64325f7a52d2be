import type { Command } from "commander";
import type { AuditView } from "../../api/schemas/records.js";
import { addReportOptions } from "../flags.js";
import { formatTime } from "../format.js";
import { addListCommand, addPeriodOptions, createListAction } from "../list.js";
import { printLines } from "../output.js";

export function defineCommand(group: Command): void {
  addReportOptions(group);
  const listAction = createListAction("actions", (paidonce, options) => paidonce.audit.list(options), printAudits);
  addPeriodOptions(addListCommand(group)).action(listAction);
}

function printAudits(audits: AuditView[]): void {
  for (const { createdAt, actor, action, review, note, changes } of audits) {
    const heading = [formatTime(createdAt), actor, action, review, note && JSON.stringify(note)];
    printLines(heading.filter(Boolean).join("  "), ...changes.map((change) => `  - ${change}`));
  }
}
