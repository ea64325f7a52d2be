// A user's app. It is compiled against the installed package's types, then run with a database as its argument.
import { createPaidOnce, type OrderView, PaidOnceError } from "paidonce";
import { signWebhook } from "paidonce/testing";

const cards = { provider: "stripe", secrets: ["whsec_made_up"] };
const delivered: string[] = [];

const paidonce = createPaidOnce({
  database: process.argv[2],
  sources: { cards },
  destinations: {
    default: {
      guarantee: "idempotent",
      handler({ order, payment }) {
        delivered.push(`${order.reference} ${payment.amount}`);
      },
    },
  },
});

await paidonce.orders.put("ord-1", { amount: "19.90", currency: "EUR" });
// @ts-expect-error An amount is a string. This line compiles only if the package's types are missing.
const putError = await paidonce.orders.put("ord-2", { amount: 19.9, currency: "EUR" }).catch((error: unknown) => error);

const webhook = signWebhook(cards, { reference: "ord-1", amount: "19.90", currency: "EUR" });
await Promise.all([1, 2, 3].map(() => paidonce.webhook("cards")(webhook.toRequest())));
await paidonce.runDue();

const { status }: OrderView = await paidonce.orders.get("ord-1");
await paidonce.stop();
console.log(JSON.stringify({ status, delivered, invalidField: putError instanceof PaidOnceError && putError.field }));
