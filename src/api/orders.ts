import type { Application } from "../app/application.js";
import type { Order } from "../domain/model/rows.js";
import { cancelOrder, registerOrder } from "../domain/orders/register.js";
import type { AppContext } from "../engine/context.js";
import {
  findOrderPayments,
  findOrders,
  findTasksWithoutMessages,
  findUnmatchedPayments,
} from "../store/queries/find.js";
import type { Page } from "../store/queries/pages.js";
import { parseInput } from "../validation/parse-input.js";
import { type OrderInput, parseOrderInput } from "../validation/terms.js";
import { referenceSchema } from "../validation/values.js";
import { createListMethod } from "./list.js";
import { type OperatorOptions, parseOperator } from "./operator.js";
import { ORDER_STATUSES, type OrderView } from "./schemas/records.js";
import {
  createNotFoundError,
  type ListOptions,
  resolveConfiguredMerchant,
  resolveMerchant,
  type Scope,
} from "./scope.js";
import { serializeOrder } from "./serializers/records.js";

export interface OrdersApi {
  /** Registers an order. Repeating the call changes nothing; different terms are a `conflict`. */
  put(reference: string, terms: OrderInput, scope?: Scope): Promise<OrderView & { created: boolean }>;
  get(reference: string, scope?: Scope): Promise<OrderView>;
  list(options?: ListOptions<OrderView["status"]>): Promise<Page<OrderView>>;
  /** Only an open order can be cancelled. A later payment for it is held. */
  cancel(reference: string, options?: OperatorOptions): Promise<OrderView>;
}

export function createOrdersApi(application: Application): OrdersApi {
  async function getOrder(reference: string, scope: Scope = {}): Promise<OrderView> {
    const context = await application.open();
    const orders = await findOrders(context.store, resolveMerchant(context.config, scope), [String(reference)]);
    const [order] = await loadOrderViews(orders, context);
    if (!order) throw createNotFoundError("order", reference);
    return order;
  }

  return {
    get: getOrder,
    list: createListMethod(application, "orders", ORDER_STATUSES, loadOrderViews),

    async put(inputReference, terms, scope = {}) {
      const merchant = resolveConfiguredMerchant(application.getSettings(), scope);
      const reference = parseInput(referenceSchema, inputReference, ["reference"]);
      const registration = { merchant, reference, ...parseOrderInput(terms) };
      const context = await application.open();
      const { order, created, hasPayments } = await context.execute(registerOrder(registration));
      return { ...(hasPayments ? await getOrder(reference, scope) : serializeOrder(order, [], [])), created };
    },

    async cancel(reference, options = {}) {
      const context = await application.open();
      const operator = parseOperator(options, options.note);
      await context.execute(cancelOrder(resolveMerchant(context.config, options), String(reference), operator));
      return getOrder(reference, options);
    },
  };
}

/** Adds payments and tasks to one merchant's `orders`, in a fixed number of queries. */
export async function loadOrderViews(orders: readonly Order[], { store }: AppContext): Promise<OrderView[]> {
  const merchant = orders[0]?.merchant ?? "";
  const references = orders.map(({ reference }) => reference);
  const [tasks, matched, unmatched] = await Promise.all([
    findTasksWithoutMessages(store, merchant, references),
    findOrderPayments(store, orders),
    findUnmatchedPayments(store, merchant, references),
  ]);
  const payments = [...matched, ...unmatched.filter(({ details }) => !details.renewal)];
  const paymentsByOrder = Map.groupBy(payments, ({ order, reference }) => order ?? reference);
  const tasksByOrder = Map.groupBy(tasks, ({ subject }) => subject);
  return orders.map((order) =>
    serializeOrder(order, paymentsByOrder.get(order.reference) ?? [], tasksByOrder.get(order.reference) ?? []),
  );
}
