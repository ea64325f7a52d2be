import { createPaidOnce } from "paidonce";
import { prisma } from "./prisma.js";

export const paidonce = createPaidOnce({
  database: process.env.DATABASE_URL,
  sources: { cards: { provider: "stripe", secrets: [process.env.STRIPE_WEBHOOK_SECRET] } },
  destinations: {
    default: {
      guarantee: "idempotent",
      handler: ({ key, order }) =>
        prisma.$transaction(async (tx) => {
          const { count } = await tx.delivery.createMany({ data: { key }, skipDuplicates: true });
          if (count === 0) return;
          const { user, credits } = order.data;
          await tx.user.update({ where: { id: user }, data: { credits: { increment: credits } } });
        }),
    },
  },
});
