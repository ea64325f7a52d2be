import { createPaidOnce } from "paidonce";

export const paidonce = createPaidOnce({
  database: process.env.DATABASE_URL,
  sources: { cards: { provider: "stripe", secrets: [process.env.STRIPE_WEBHOOK_SECRET] } },
  destinations: {
    default: {
      guarantee: "transactional",
      async handler({ tx, order }) {
        const { user, credits } = order.data;
        await tx.query("UPDATE users SET credits = credits + $1 WHERE id = $2", [credits, user]);
      },
    },
  },
});
