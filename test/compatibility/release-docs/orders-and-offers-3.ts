import { createPaidOnce } from "paidonce";

export const paidonce = createPaidOnce({
  database: process.env.DATABASE_URL,
  sources: { cards: { provider: "stripe", secrets: [process.env.STRIPE_WEBHOOK_SECRET] } },
  destinations: { default: { handler: ({ key, order }) => sendLicence(order, key) } },
  async findOrder({ reference }) {
    const cart = reference && (await findCart(reference));
    return cart ? { reference: cart.id, terms: { amount: cart.total, currency: "EUR" } } : null;
  },
});
