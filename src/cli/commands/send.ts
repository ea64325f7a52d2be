import { type Command, Option } from "commander";
import type { Source } from "../../config/sources.js";
import { createWebhookUrl, type MadeUpPayment, signWithAdapter } from "../../testing/signer.js";
import { PaidOnceError } from "../../util/errors.js";
import { type HttpClientResponse, NetworkError } from "../../util/http-client.js";
import { httpUrlSchema } from "../../validation/endpoint.js";
import { parseInput } from "../../validation/parse-input.js";
import { createCountSchema } from "../../validation/values.js";
import { addConfigOption, addJsonOption, formatCommandLine } from "../flags.js";
import { createAction, type Invocation } from "../invocation.js";
import { printLines } from "../output.js";
import { getLocalUrl } from "../server.js";
import { getTestSource } from "../test-source.js";

const ADVICE_BY_STATUS: Record<number, string> = {
  401: "The server has another secret for this source. If you changed it, restart the server. A variable that is set in either terminal overrides .env.",
  404: "No such source is served there. If you added it, restart the server; else check --url.",
};

interface SendFlags extends Partial<MadeUpPayment> {
  times: string;
  url?: string;
}

export function defineCommand(command: Command): void {
  addJsonOption(addConfigOption(command))
    .argument("<source>", "a source with mode: test")
    .option("--reference <reference>", "the order to pay (default: the source's first configured offer)")
    .option("--amount <amount>", "such as 19.90 (default: what the order or offer expects)")
    .option("--currency <code>", "such as EUR (default: what the order or offer expects)")
    .option("--network <name>", "for a stablecoin")
    .option("--provider-key <key>", "the payment link, price or address of an offer")
    .option("--email <address>", "the buyer's e-mail address")
    .option("--id <digits>", "the same id gives the same payment (default: a new one)")
    .addOption(new Option("--status <status>", "the payment's status").choices(["succeeded", "pending", "failed"]))
    .option("--times <count>", "how many copies to post at once", "1")
    .option("--url <url>", "where to post it (default: the configured server)")
    .action(createAction(sendPayment));
}

async function sendPayment(invocation: Invocation<SendFlags>, name: string): Promise<void> {
  const { application, flags, printResult } = invocation;
  const { listen, basePath, http } = application.getSettings();
  const source = getTestSource(application.getSettings(), name);
  const copyCount = parseInput(createCountSchema(1000), flags.times, ["--times"]);
  const url = parseInput(httpUrlSchema, flags.url ?? `${getLocalUrl(listen)}${basePath}/webhooks/${name}`, ["--url"]);
  const payment = await buildPayment(invocation, source);
  const { headers, body, query, paymentId, caveat } = signWithAdapter(source.adapter, payment, Date.now());
  const postWebhook = (): Promise<HttpClientResponse> =>
    http.send({ url: createWebhookUrl(url, query), method: "POST", headers, body, timeoutMs: 30_000, maxBytes: 4096 });
  const responses = await Promise.all(Array.from({ length: copyCount }, postWebhook)).catch((error: unknown) => {
    if (!(error instanceof NetworkError)) throw error;
    const advice = "Is `paidonce serve` running? If it is elsewhere, give --url.";
    throw new PaidOnceError("unavailable", `${url}: ${error.message}. ${advice}`);
  });
  const statuses = responses.map(({ status }) => status);
  const rejection = responses.find(({ status }) => status >= 300);
  if (rejection) process.exitCode = 1;
  printResult({ source: name, payment: paymentId, statuses, caveat }, () => {
    printLines(`Posted payment ${paymentId} ${copyCount === 1 ? "once" : `${copyCount} times`}: ${statuses.join(" ")}`);
    if (caveat) printLines(caveat);
    const whyCommand = formatCommandLine({ ...flags, merchant: source.merchant }, "why", paymentId);
    if (rejection)
      printLines(String(rejection.body), ADVICE_BY_STATUS[rejection.status] ?? "The server's log says why.");
    else printLines(`See what became of it: ${whyCommand}`);
  });
}

/** Values that the flags omit default to the terms of the order or offer. */
async function buildPayment(invocation: Invocation<SendFlags>, source: Source): Promise<MadeUpPayment> {
  const { paidonce, application, flags } = invocation;
  const { id, status, reference, email } = flags;
  const offers = application.getSettings().offers.filter((offer) => offer.source === source.name);
  const offer =
    offers.find(({ providerKey }) => providerKey === flags.providerKey) ??
    (reference || flags.providerKey ? undefined : offers[0]);
  const needsOrder = reference !== undefined && !offer && (flags.amount === undefined || flags.currency === undefined);
  const ignoreNotFound = (error: unknown): undefined => {
    if (!(error instanceof PaidOnceError && error.code === "not_found")) throw error;
  };
  const terms = needsOrder ? await paidonce.orders.get(reference, source).catch(ignoreNotFound) : offer?.terms;
  const amount = flags.amount ?? terms?.amount ?? terms?.minAmount;
  const currency = flags.currency ?? terms?.currency;
  if (!amount || !currency)
    throw new PaidOnceError("invalid", "Give --amount and --currency: no order or offer says what they should be.");
  const network = flags.network ?? terms?.network ?? undefined;
  const providerKey = flags.providerKey ?? offer?.providerKey;
  return { id, status, reference, email, amount, currency, network, providerKey };
}
