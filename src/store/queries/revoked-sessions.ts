import type { Store } from "../store.js";

export async function isSessionRevoked({ db }: Store, id: string): Promise<boolean> {
  return (await db.selectFrom("revokedSessions").select("id").where("id", "=", id).executeTakeFirst()) !== undefined;
}

/** Also deletes the expired rows. Only this function inserts, so the table stays bounded without a periodic job. */
export async function revokeSession({ db }: Store, id: string, expiresAt: number, now: number): Promise<void> {
  await db
    .insertInto("revokedSessions")
    .values({ id, expiresAt })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await db.deleteFrom("revokedSessions").where("expiresAt", "<=", now).execute();
}
