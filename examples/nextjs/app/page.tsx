import { eq } from "drizzle-orm";
import type { ReactNode } from "react";
import { db, users } from "@/lib/db";
import { products } from "@/lib/products";

export const dynamic = "force-dynamic";

export default async function Shop(): Promise<ReactNode> {
  const userId = "ada"; // In your app, the id of the signed-in user.
  const [user] = await db.select().from(users).where(eq(users.id, userId));
  return (
    <main>
      <h1>{`You have ${user.credits} credits`}</h1>
      {products.map(({ id, title, amount, link }) => (
        <p key={id}>
          <a href={`${link}?client_reference_id=${encodeURIComponent(user.id)}`}>{`${title}: €${amount}`}</a>
        </p>
      ))}
    </main>
  );
}
