import type { Command } from "commander";
import type { Adapter } from "../../api/index.js";
import { connectReceiver, isLoopback, parseHookUrl, type ReceiverAddresses } from "../../testing/drill/receiver.js";
import { type DrillRow, runDrill } from "../../testing/drill/run-drill.js";
import { createAdapter } from "../../testing/signer.js";
import { PaidOnceError } from "../../util/errors.js";
import { createHttpClient } from "../../util/http-client.js";
import { durationSchema } from "../../validation/duration.js";
import { httpUrlSchema } from "../../validation/endpoint.js";
import { parseInput } from "../../validation/parse-input.js";
import { currencySchema, positiveAmountSchema } from "../../validation/values.js";
import { addYesOption, confirmChanges } from "../confirm.js";
import { addConfigOption, addJsonOption, type Flags } from "../flags.js";
import { createTablePrinter } from "../format.js";
import { withPaidOnce } from "../invocation.js";
import { printJson, printLines } from "../output.js";
import { getTestSource } from "../test-source.js";

interface DrillFlags extends Flags, Omit<ReceiverAddresses, "url"> {
  url: string;
  provider?: string;
  secret?: string;
  source?: string;
  amount: string;
  currency: string;
  network?: string;
  providerKey?: string;
  wait: string;
  quiet: string;
  yes?: boolean;
}

export function defineCommand(command: Command): void {
  addYesOption(addJsonOption(addConfigOption(command)))
    .requiredOption("--url <url>", "the receiver's webhook URL")
    .requiredOption("--report <hook>", 'URL or command that gives {"records": N, "effects": N} for a reference')
    .option("--provider <name>", "the provider to simulate")
    .option("--secret <secret>", "the receiver's test secret (or set DRILL_SECRET)")
    .option("--source <name>", "instead of those two: sign as this source of the configuration, which needs mode: test")
    .option("--create-order <hook>", "URL or command that makes the receiver expect a payment")
    .option("--restart <hook>", "URL or command that kills the receiver and starts it again")
    .option("--amount <amount>", "of each payment", "19.90")
    .option("--currency <code>", "of each payment", "EUR")
    .option("--network <name>", "for a stablecoin")
    .option("--provider-key <key>", "the payment link, price or address that the receiver expects")
    .option("--wait <duration>", "the timeout for an effect to appear", "30s")
    .option("--quiet <duration>", "how long to watch for a duplicate effect", "2s")
    .addHelpText(
      "after",
      "\nA command finds its values in DRILL_REFERENCE, DRILL_AMOUNT and DRILL_CURRENCY.\nA URL gets ?reference= for --report, and a POST of JSON otherwise.",
    )
    .action(runDrillCommand);
}

async function runDrillCommand(flags: DrillFlags): Promise<void> {
  const { report, createOrder, restart, network, providerKey } = flags;
  const url = parseInput(httpUrlSchema, flags.url, ["--url"]);
  const amount = parseInput(positiveAmountSchema, flags.amount, ["--amount"]);
  const terms = { amount, currency: parseInput(currencySchema, flags.currency, ["--currency"]), network, providerKey };
  const waitMs = parseInput(durationSchema, flags.wait, ["--wait"]);
  const quietMs = parseInput(durationSchema, flags.quiet, ["--quiet"]);
  const adapter = await resolveAdapter(flags);
  const now = Date.now();
  const { caveat } = adapter.sign({ ...terms, id: "100000000000", status: "succeeded", paidAt: now }, now);

  const hookUrls = [report, createOrder, restart].flatMap((hook) => parseHookUrl(hook) ?? []);
  const remoteUrls = [url, ...hookUrls].filter((target) => !isLoopback(target));
  if (remoteUrls.length > 0 && !flags.yes) {
    const hosts = [...new Set(remoteUrls.map(({ host }) => host))].join(", ");
    await confirmChanges([
      `requests go to ${hosts}, which is not this machine`,
      "about twenty made-up payments may be delivered like real ones",
    ]);
  }

  const http = createHttpClient();
  const receiver = connectReceiver(http, { url, report, createOrder, restart });
  const rows = await runDrill({ adapter, receiver, terms, waitMs, quietMs }).finally(() => http.close());
  if (rows.some(({ result }) => result === "failed")) process.exitCode = 1;
  if (flags.json) return printJson({ rows, caveat });
  printResults(rows);
  const unjudgedCount = rows.filter(({ result }) => result === "not judged").length;
  if (unjudgedCount > 0)
    printLines("", `${unjudgedCount} of ${rows.length} cases could not be judged, so this says nothing about them.`);
  if (caveat) printLines(caveat);
}

const printResults = createTablePrinter<DrillRow>({ CASE: "case", RESULT: "result", DETAIL: "detail" });

async function resolveAdapter(flags: DrillFlags): Promise<Adapter> {
  const { source, provider, secret = process.env.DRILL_SECRET } = flags;
  if (source !== undefined)
    return withPaidOnce(flags, async ({ application }) => getTestSource(application.getSettings(), source).adapter);
  if (!provider || !secret) throw new PaidOnceError("invalid", "Give --provider and --secret, or --source.");
  try {
    return createAdapter({ provider, secrets: [secret], mode: "test" });
  } catch (error) {
    if (!(error instanceof PaidOnceError)) throw error;
    const advice =
      "If the provider needs more than a secret, describe it in a configuration with mode: test and give --source.";
    const cause = error.message.replace(/^sources\.test\./, "").replace(/\.?$/, ".");
    throw new PaidOnceError("invalid", `${cause} ${advice}`);
  }
}
