import { z } from "zod";
import type { Application } from "../app/application.js";
import { type ActionResult, enterPayment } from "../domain/reviews/decision.js";
import { syncPayment } from "../features/recovery/sync.js";
import { findOrder, findPayment } from "../store/queries/find.js";
import type { Page } from "../store/queries/pages.js";
import { parseInput } from "../validation/parse-input.js";
import { amountSchema, currencySchema, idSchema, timeSchema } from "../validation/values.js";
import { type Buyer, type Erased, type EraseOptions, eraseBuyerData } from "./erasure.js";
import { createListMethod } from "./list.js";
import { applyPreview, noteSchema, type PreviewOptions, parseOperator } from "./operator.js";
import { PAYMENT_STATUSES, type PaymentView, type SyncedView } from "./schemas/records.js";
import { createNotFoundError, type ListOptions, resolveSource, type Scope } from "./scope.js";
import { serializePayment } from "./serializers/records.js";

export const enteredPaymentSchema = z.strictObject({
  amount: amountSchema,
  currency: currencySchema,
  /** Required, since it is compared with the cut-over, an order's expiry and the time of a restore. */
  paidAt: timeSchema,
  reference: idSchema.optional(),
  network: idSchema.optional(),
  providerKey: idSchema.optional(),
  note: noteSchema,
  token: z.string().optional(),
});

export const syncQuerySchema = z.object({
  reference: idSchema.optional().describe("A search hint for a provider with no lookup by id. Never used for matching"),
});

type EnteredPayment = z.input<typeof enteredPaymentSchema>;

export interface PaymentsApi {
  /** By any of its ids. */
  get(source: string, id: string, scope?: Scope): Promise<PaymentView>;
  list(options?: ListOptions<PaymentView["status"]>): Promise<Page<PaymentView>>;
  /** Records a payment seen only in the provider's dashboard, under the provider's id, so that its webhook is a repeat. */
  enter(source: string, id: string, payment: EnteredPayment, options?: PreviewOptions): Promise<ActionResult>;
  /** For success pages: fetches the payment by any id that the provider gave the browser, and records it. */
  sync(source: string, id: string, options?: Scope & { reference?: string }): Promise<SyncedView>;
  /**
   * Removes one buyer's name and address, their finished orders' `data` and their raw webhook bodies. Keys stay, so
   * nothing is delivered again. It reads all of the merchant's orders and events, a batch at a time.
   */
  erase(buyer: Buyer, options?: EraseOptions): Promise<Erased>;
}

export function createPaymentsApi(application: Application): PaymentsApi {
  // Identical concurrent calls share one request, so a double click or a polling page cannot exhaust the rate limit.
  const syncsInFlight = new Map<string, ReturnType<typeof syncPayment>>();
  return {
    list: createListMethod(application, "payments", PAYMENT_STATUSES, (payments) => payments.map(serializePayment)),
    erase: async (buyer, options = {}) => eraseBuyerData(await application.open(), buyer, options),

    async get(source, id, scope = {}) {
      const { store, config } = await application.open();
      const payment = await findPayment(store, resolveSource(config, source, scope).name, String(id));
      if (!payment) throw createNotFoundError("payment", id);
      return serializePayment(payment);
    },

    async enter(source, id, payment, options = {}) {
      const context = await application.open();
      const { name } = resolveSource(context.settings, source, options);
      const { note, token, providerKey, ...fields } = parseInput(enteredPaymentSchema, payment);
      const providerKeys = providerKey ? [providerKey] : undefined;
      const fact = { ...fields, id: parseInput(idSchema, id, ["id"]), providerKeys };
      const operator = parseOperator(options, note);
      return context.execute(applyPreview(enterPayment(name, fact, { ...operator, token }), options));
    },

    async sync(sourceName, inputId, options = {}) {
      const context = await application.open();
      const source = resolveSource(context.settings, sourceName, options);
      const id = parseInput(idSchema, inputId, ["id"]);
      const { reference } = parseInput(syncQuerySchema, options);
      const payment = await syncsInFlight.getOrInsertComputed(JSON.stringify([source.name, id, reference]), (key) =>
        syncPayment(context, source, id, reference).finally(() => syncsInFlight.delete(key)),
      );
      if (!payment) throw createNotFoundError("payment", id);
      const order =
        payment.order === null ? undefined : await findOrder(context.store, payment.merchant, payment.order);
      return { ...serializePayment(payment), orderStatus: order?.status ?? null };
    },
  };
}
