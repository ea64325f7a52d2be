import { createPaidOnce } from "paidonce";

const paidonce = createPaidOnce({
  database: process.env.DATABASE_URL, // a file's path, a postgres:// URL, or your pg Pool
  sources: { cards: { provider: "stripe", secrets: [process.env.STRIPE_WEBHOOK_SECRET] } },
  destinations: { default: { handler: ({ key, order }) => sendLicence(order, key) } },
});
await paidonce.start();
await paidonce.orders.put("ord-7K2M9Q", { amount: "19.90", currency: "EUR" });
export const POST = paidonce.webhook("cards"); // (Request) => Promise<Response>
