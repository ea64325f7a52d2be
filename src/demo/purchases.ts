import { randomBytes } from "node:crypto";
import type { MadeUpPayment } from "../testing/signer.js";
import type { OrderInput } from "../validation/terms.js";
import type { SimulatedProvider } from "./providers.js";

/** A fixed cycle, so that a short run has every fault. Its length is odd, so both providers get every scenario. */
const SCENARIOS = [
  ...["repeated", "reordered", "dropped", "underpaid", "repeated", "normal", "repeated", "normal", "reordered"],
  ...["repeated", "mistyped", "normal", "repeated", "dropped", "normal", "repeated", "normal", "reordered"],
  ...["repeated", "normal", "repeated", "normal", "repeated"],
] as const;

const PRODUCTS = [
  { sku: "pro-licence", amount: "49.00", underpaidAmount: "39.00" },
  { sku: "e-book", amount: "19.90", underpaidAmount: "19.09" },
  { sku: "team-licence", amount: "120.00", underpaidAmount: "118.50" },
] as const;

export interface Purchase {
  reference: string;
  terms: OrderInput;
  payment: MadeUpPayment;
  /** True if the order must be delivered without a review. */
  matchesOrder: boolean;
  /** The statuses of the webhooks, in arrival order. Those in one step are sent concurrently. */
  steps: ("succeeded" | "pending")[][];
}

export function createPurchase(index: number, { currency, network }: SimulatedProvider): Purchase {
  const scenario = SCENARIOS[index % SCENARIOS.length];
  const { sku, amount, underpaidAmount } = PRODUCTS[index % PRODUCTS.length] as (typeof PRODUCTS)[number];
  const reference = `ord-${randomBytes(4).toString("hex").toUpperCase()}`;
  const buyer = `buyer${(index % 37) + 1}`;
  const credit = network ? { wallet: buyer } : undefined;
  return {
    reference,
    terms: { amount, currency, network, credit, destinations: ["default"], data: { sku: credit ? "top-up" : sku } },
    payment: {
      id: String(80_001 + index),
      reference: scenario === "mistyped" ? reference.slice(0, -1) : reference,
      amount: scenario === "underpaid" ? underpaidAmount : amount,
      currency,
      network,
      email: `${buyer}@example.org`,
      paidAt: new Date(),
    },
    matchesOrder: scenario !== "underpaid" && scenario !== "mistyped",
    steps: getWebhookSteps(scenario, network !== undefined),
  };
}

function getWebhookSteps(scenario: (typeof SCENARIOS)[number] | undefined, isOnChain: boolean): Purchase["steps"] {
  if (scenario === "dropped") return [];
  if (scenario === "repeated") return [["succeeded", "succeeded", "succeeded"], ["succeeded"]];
  // Only a payment on a chain has a "confirming" webhook, which can come after "completed".
  if (scenario === "reordered") return isOnChain ? [["succeeded"], ["pending"]] : [[], [], ["succeeded"]];
  return isOnChain ? [["pending"], ["succeeded"]] : [["succeeded"]];
}
