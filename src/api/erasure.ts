import { z } from "zod";
import type { AppContext } from "../engine/context.js";
import { type Erased, type ErasureTarget, runErasure } from "../features/privacy/erasure.js";
import { findPayment } from "../store/queries/find.js";
import { parseInput } from "../validation/parse-input.js";
import { idSchema } from "../validation/values.js";
import { type PreviewOptions, parseOperator } from "./operator.js";
import { createNotFoundError, resolveMerchant, resolveSource, type Scope } from "./scope.js";

export type { Erased };

/** An email address, in any letter case; or one payment, which also selects every other with the same address. */
export type Buyer = { email: string } | { source: string; id: string };

export interface EraseOptions extends PreviewOptions {
  note?: string;
}

const normalizedTextSchema = z.string().trim().toLowerCase();
const buyerEmailSchema = z.strictObject({ email: normalizedTextSchema.pipe(idSchema as z.ZodType<string, string>) });
const buyerPaymentSchema = z.strictObject({ source: z.string(), id: idSchema });

export async function eraseBuyerData(context: AppContext, buyer: Buyer, options: EraseOptions): Promise<Erased> {
  const operator = parseOperator(options, options.note);
  const isPreview = parseInput(z.boolean().default(false), options.preview, ["preview"]);
  return runErasure(context, await resolveTarget(context, buyer, options), operator, isPreview);
}

async function resolveTarget({ store, config }: AppContext, buyer: Buyer, scope: Scope): Promise<ErasureTarget> {
  if (typeof buyer !== "object" || buyer === null || "email" in buyer)
    return { merchant: resolveMerchant(config, scope), email: parseInput(buyerEmailSchema, buyer).email };
  const { source, id } = parseInput(buyerPaymentSchema, buyer);
  const payment = await findPayment(store, resolveSource(config, source, scope).name, id);
  if (!payment) throw createNotFoundError("payment", id);
  return { merchant: payment.merchant, email: payment.email, payment };
}
