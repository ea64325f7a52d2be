import { eq, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { createPaidOnce, Refused } from "paidonce";
import { pool, users } from "./db";
import { products } from "./products";

export const paidonce = createPaidOnce({
  database: pool,
  // This app owns its migrations. Without this line, paidonce creates its tables on first use.
  migrate: false,
  basePath: "/api/paidonce",
  apiKeys: { ops: { key: process.env.PAIDONCE_KEY } },

  sources: {
    cards: {
      provider: "stripe",
      mode: process.env.STRIPE_API_KEY?.includes("_test_") ? "test" : "live",
      secrets: [process.env.STRIPE_WEBHOOK_SECRET],
      api: { key: process.env.STRIPE_API_KEY, url: process.env.STRIPE_API_URL },
      since: process.env.PAIDONCE_SINCE,
    },
  },

  // Each payment of one of these prices creates its own order, and so does each renewal.
  offers: Object.fromEntries(
    products.map(({ id, price, amount, credits }) => [
      id,
      { source: "cards", providerKey: price, amount, currency: "EUR", data: { credits } },
    ]),
  ),

  destinations: {
    default: {
      // The credit and the task's `done` status commit in one transaction.
      guarantee: "transactional",
      async handler({ tx, order, payment }) {
        const { rowCount } = await drizzle({ client: tx })
          .update(users)
          .set({ credits: sql`${users.credits} + ${order.data.credits}` })
          .where(eq(users.id, payment.reference ?? ""));
        if (rowCount === 0) throw new Refused(`No user has the id ${JSON.stringify(payment.reference)}.`);
      },
    },
  },
});
