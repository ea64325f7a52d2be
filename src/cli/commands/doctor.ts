import type { Command } from "commander";
import type { DoctorOptions } from "../../api/diagnosis.js";
import type { DoctorView } from "../../api/schemas/diagnosis.js";
import { addConfigOption, addJsonOption } from "../flags.js";
import { createTablePrinter } from "../format.js";
import { createAction, type Invocation } from "../invocation.js";
import { printLines } from "../output.js";

export function defineCommand(command: Command): void {
  addJsonOption(addConfigOption(command))
    .option("--url <url>", "the public URL: sends each source a signed probe, which stores nothing")
    .option("--source <name>", "check only this source; --url is then its exact webhook URL")
    .option("--timeout <duration>", "the timeout of each request to a provider, a chain or --url (default: 15s)")
    .action(createAction(runDoctor));
}

async function runDoctor({ paidonce, flags, printResult }: Invocation<DoctorOptions>): Promise<void> {
  const report = await paidonce.doctor(flags);
  if (!report.ok) process.exitCode = 1;
  printResult(report, ({ checks }) => {
    printChecks(checks);
    const count = checks.filter(({ status }) => status === "finding").length;
    printLines("", `${count || "No"} ${count === 1 ? "finding" : "findings"}.`);
  });
}

const printChecks = createTablePrinter<DoctorView["checks"][number]>({
  RESULT: ({ status }) => (status === "finding" ? "FINDING" : status),
  CHECK: "name",
  DETAIL: "detail",
});
