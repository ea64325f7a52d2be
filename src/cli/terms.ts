import { type Command, Option } from "commander";
import { stringify } from "lossless-json";
import type { TermsView } from "../api/schemas/records.js";
import { PaidOnceError } from "../util/errors.js";
import { parseJson, parseUserJson } from "../util/json.js";
import type { OrderInput } from "../validation/terms.js";
import { formatExpectedAmount } from "./format.js";

export interface TermsFlags
  extends Pick<OrderInput, "amount" | "minAmount" | "maxAmount" | "currency" | "network" | "compare" | "allowFree"> {
  data?: string;
  destination?: string[];
  credit?: boolean;
  wallet?: string;
  creditAmount?: string;
  creditUnit?: string;
}

export function addTermsOptions(command: Command): Command {
  const collect = (name: string, previous: string[] = []): string[] => [...previous, name];
  return command
    .requiredOption("--currency <code>", "such as EUR")
    .option("--amount <amount>", "the exact amount, such as 19.90")
    .option("--min-amount <amount>", "the minimum amount")
    .option("--max-amount <amount>", "the maximum amount")
    .option("--network <name>", "for a stablecoin")
    .addOption(new Option("--compare <what>", "subtotal ignores coupons and tax").choices(["total", "subtotal"]))
    .option("--allow-free", "accept a total of zero")
    .option("--data <json>", "custom data, passed to the destination")
    .option("--destination <name>", "where to deliver; repeat it for several (default: default)", collect)
    .option("--wallet <id>", "credit this wallet; it then delivers only to destinations that you name")
    .option("--credit-amount <amount>", "the amount to credit (default: the amount received)")
    .option("--credit-unit <unit>", "the unit to credit (default: the currency)");
}

export function parseTermsFlags(flags: TermsFlags): OrderInput {
  const { amount, minAmount, maxAmount, currency, network, compare, allowFree, destination: destinations } = flags;
  const credit = { wallet: flags.wallet, amount: flags.creditAmount, unit: flags.creditUnit };
  const hasCredit = flags.credit || Object.values(credit).some((value) => value !== undefined);
  return {
    ...{ amount, minAmount, maxAmount, currency, network, compare, allowFree, destinations },
    data: flags.data === undefined ? undefined : parseDataFlag(flags.data),
    credit: hasCredit ? credit : undefined,
  };
}

function parseDataFlag(text: string): unknown {
  try {
    // Rejects duplicate keys and excessive nesting.
    parseJson(text);
    return parseUserJson(text);
  } catch (cause) {
    throw new PaidOnceError("invalid", `--data: must be JSON, such as '{"sku":"pro"}'`, { cause });
  }
}

export function getTermsFields(terms: TermsView): Record<string, unknown> {
  const { compare, allowFree, credit, destinations, data, currency } = terms;
  const wallet = credit?.wallet === undefined ? "the wallet that the payment names" : `wallet ${credit.wallet}`;
  return {
    Expects: `${formatExpectedAmount(terms)}${compare === "subtotal" ? " before coupons and tax" : ""}`,
    "May be free": allowFree && "yes",
    Credits: credit && `${credit.amount ?? "what arrives, as"} ${credit.unit ?? currency} to ${wallet}`,
    "Delivers to": destinations.join(", "),
    Data: data === null ? null : stringify(data),
  };
}
