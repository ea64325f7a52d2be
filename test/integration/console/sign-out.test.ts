import { expect, it } from "vitest";
import { HOUR_MS } from "../../support/clock.js";
import { createConsoleClient, signInToConsole } from "../../support/console-client.js";
import { ADMIN_KEY, describeEachStore } from "../../support/test-app.js";

const signOut = async (client) => client.post("sign-out", { csrf: (await client.get("overview")).getField("csrf") });

describeEachStore("signing out of the console", (open) => {
  it("makes every replica reject the cookie, and leaves the key's other sessions valid", async () => {
    const app = await open();
    const replica = await app.openReplica();
    const [client, otherClient] = [await signInToConsole(app, ADMIN_KEY), await signInToConsole(app, ADMIN_KEY)];
    const { cookie } = client;
    const csrf = (await createConsoleClient(replica, cookie).get("overview")).getField("csrf");
    expect(csrf).toBeDefined();
    await signOut(client);
    for (const server of [app, replica]) {
      for (const copy of [cookie, `${cookie}:suffix`])
        expect((await createConsoleClient(server, copy).get("overview")).path).toBe("sign-in");
      expect((await createConsoleClient(server, cookie).post("resolve", { csrf })).path).toMatch(/^sign-in/);
    }
    expect((await otherClient.get("overview")).path).toBe("overview");
  });

  it("deletes the revocations of expired cookies, and stores none for a forged cookie", async () => {
    const app = await open({ start: false });
    const { db } = (await app.getContext()).store;
    const countRows = async () => (await db.selectFrom("revokedSessions").selectAll().execute()).length;
    await signOut(await signInToConsole(app, ADMIN_KEY));
    await signOut(await signInToConsole(app, ADMIN_KEY));
    await createConsoleClient(app, `paidonce_session=ops:${app.clock.now() + HOUR_MS}:id:forged`).post("sign-out", {});
    expect(await countRows()).toBe(2);
    app.clock.advanceBy(30 * 24 * HOUR_MS);
    await signOut(await signInToConsole(app, ADMIN_KEY));
    expect(await countRows()).toBe(1);
  });

  it("is not undone by a restore, which ends every earlier session", async () => {
    const app = await open();
    const { cookie } = await signInToConsole(app, ADMIN_KEY);
    await app.advanceClock(HOUR_MS);
    await (await app.getContext()).store.enterRestoreMode("declared");
    const restored = await app.restart();
    expect((await createConsoleClient(restored, cookie).get("overview")).path).toBe("sign-in");
    expect((await (await signInToConsole(restored, ADMIN_KEY)).get("overview")).path).toBe("overview");
  });
});
