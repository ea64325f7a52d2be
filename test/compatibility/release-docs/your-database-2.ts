import type { Database } from "better-sqlite3";
import { createPaidOnce } from "paidonce";

export const paidonce = createPaidOnce<Database>({
  database: "./app.db",
  sources: { cards: { provider: "stripe", secrets: [process.env.STRIPE_WEBHOOK_SECRET] } },
  destinations: {
    default: {
      guarantee: "transactional",
      handler({ tx, order }) {
        const { user, credits } = order.data;
        tx.prepare("UPDATE users SET credits = credits + ? WHERE id = ?").run(credits, user);
      },
    },
  },
});
