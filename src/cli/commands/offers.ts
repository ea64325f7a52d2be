import type { Command } from "commander";
import type { OfferView } from "../../api/schemas/records.js";
import type { OfferInput } from "../../validation/terms.js";
import { addReportOptions } from "../flags.js";
import { createTablePrinter, formatExpectedAmount, formatTime, printFields } from "../format.js";
import { addSubcommand, type Invocation } from "../invocation.js";
import { addListCommand, addPagingOptions, createListAction } from "../list.js";
import { printLines } from "../output.js";
import { addTermsOptions, getTermsFields, parseTermsFlags, type TermsFlags } from "../terms.js";

type OfferFlags = TermsFlags & Pick<OfferInput, "source" | "providerKey" | "validFrom" | "validUntil">;

export function defineCommand(group: Command): void {
  addReportOptions(group);
  const listAction = createListAction("offers", (paidonce, options) => paidonce.offers.list(options), printOffers);
  addPagingOptions(addListCommand(group)).action(listAction);
  addSubcommand(group, "show <id>", "show an offer", showOffer);
  const putCommand = addSubcommand(group, "put <id>", "register an offer, or replace the one with this id", putOffer)
    .requiredOption("--source <name>", "the source that receives its payments")
    .requiredOption("--provider-key <key>", "the payment link's id, the price's id or the deposit address");
  addTermsOptions(putCommand)
    .option("--credit", "credit the wallet that each payment's reference names")
    .option("--valid-from <time>", "only for payments made from this time on")
    .option("--valid-until <time>", "only for payments made before this time");
}

async function showOffer({ paidonce, scope, printResult }: Invocation, id: string): Promise<void> {
  printResult(await paidonce.offers.get(id, scope), printOffer);
}

async function putOffer({ paidonce, scope, flags, printResult }: Invocation<OfferFlags>, id: string): Promise<void> {
  const { source, providerKey, validFrom, validUntil } = flags;
  const input = { ...parseTermsFlags(flags), source, providerKey, validFrom, validUntil };
  printResult(await paidonce.offers.put(id, input, scope), (offer) => {
    printLines(offer.created ? "Registered." : "Replaced.");
    printOffer(offer);
  });
}

const printOffers = createTablePrinter<OfferView>({
  OFFER: "id",
  SOURCE: "source",
  "PROVIDER KEY": "providerKey",
  EXPECTS: formatExpectedAmount,
  "VALID UNTIL": (offer) => formatTime(offer.validUntil),
  ORIGIN: "origin",
});

function printOffer(offer: OfferView): void {
  printFields({
    Offer: offer.id,
    Source: offer.source,
    "Provider key": offer.providerKey,
    ...getTermsFields(offer),
    "Valid from": formatTime(offer.validFrom),
    "Valid until": formatTime(offer.validUntil),
    Origin: offer.origin,
    Registered: formatTime(offer.createdAt),
  });
}
