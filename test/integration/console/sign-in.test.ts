import express from "express";
import { expect, it, vi } from "vitest";
import { HOUR_MS, MINUTE_MS } from "../../support/clock.js";
import { createConsoleClient, expectInlineAssets, signInToConsole } from "../../support/console-client.js";
import { createShopOptions, KEYS } from "../../support/console-fixtures.js";
import { startHttpServer } from "../../support/mock-server.js";
import { describeEachStore } from "../../support/test-app.js";

const NO_REDIRECT = { redirect: "manual" } as const;

describeEachStore("signing in to the console", (open) => {
  it("redirects from any page to the sign-in page and back, and never to another origin", async () => {
    const app = await open(createShopOptions());
    const client = createConsoleClient(app);
    const signInPage = await client.get("orders?status=open");
    expect(signInPage.text).toContain("API key");
    expect((await client.post(signInPage.path, { key: ` ${KEYS.viewer}\n` })).path).toBe("orders?status=open");
    expect((await client.send("/console")).path).toBe("overview");
    for (const next of ["//shop.example", "https://shop.example", "../v1/orders", "\\\\shop.example", "a?\r\nb"]) {
      const response = await client.post(`sign-in?${new URLSearchParams({ next })}`, { key: KEYS.admin }, NO_REDIRECT);
      expect(response.headers.get("location")).toBe("overview");
    }
  });

  it("sets an HttpOnly cookie without the key in it, which is Secure on HTTPS", async () => {
    const client = createConsoleClient(await open(createShopOptions()));
    const getSetCookie = async (headers) =>
      (await client.post("sign-in", { key: KEYS.admin }, { ...NO_REDIRECT, headers })).headers.get("set-cookie");
    expect(await getSetCookie({})).toMatch(/; Max-Age=2592000; HttpOnly; SameSite=Lax$/);
    expect(await getSetCookie({})).not.toContain(KEYS.admin);
    expect(await getSetCookie({ origin: "https://pay.example", "sec-fetch-site": "same-origin" })).toMatch(/; Secure$/);
  });

  it("accepts a session on any replica, until it expires, its key is rotated, or it signs out", async () => {
    const app = await open(createShopOptions());
    const client = await signInToConsole(app, KEYS.admin);
    const isSignedIn = async (server, cookie = client.cookie) =>
      (await createConsoleClient(server, cookie).get("audit")).path === "audit";
    expect(await isSignedIn(await app.openReplica())).toBe(true);
    expect(await isSignedIn(await app.openReplica({ apiKeys: { ops: { key: "a-new-key-for-tests" } } }))).toBe(false);
    expect(await isSignedIn(await app.openReplica({ apiKeys: {} }))).toBe(false);

    const viewer = await signInToConsole(app, KEYS.viewer);
    expect(await isSignedIn(app, viewer.cookie.replace("support", "ops"))).toBe(false);
    expect(await isSignedIn(app, viewer.cookie.replace(/:\d+:/, ":9999999999999:"))).toBe(false);
    await viewer.post("sign-out", { csrf: (await viewer.get("audit")).getField("csrf") });
    expect(await isSignedIn(app, viewer.cookie)).toBe(false);

    await app.advanceClock(12 * HOUR_MS - 1);
    expect(await isSignedIn(app)).toBe(true);
    await app.advanceClock(1);
    expect(await isSignedIn(app)).toBe(false);
  });

  it("throttles after ten invalid keys, and still accepts a valid one", async () => {
    const app = await open(createShopOptions());
    const statuses = [];
    for (let index = 0; index < 12; index++)
      statuses.push((await createConsoleClient(app).post("sign-in", { key: `wrong-${index}` })).status);
    expect(statuses).toEqual([...Array(10).fill(401), 429, 429]);
    expect((await createConsoleClient(app).post("sign-in", { key: KEYS.admin })).path).toBe("overview");
    expect(app.clock.pacingDelaysMs).toEqual([2000, 2000, 2000]);
    expect(app.logEntries.filter(({ message }) => message.includes("wrong keys"))).toHaveLength(1);
    expect(JSON.stringify(app.logEntries)).not.toContain("wrong-");
    await app.advanceClock(MINUTE_MS);
    expect((await createConsoleClient(app).post("sign-in", { key: "" })).status).toBe(401);
  });

  it("queues five concurrent attempts, checks them sequentially, and sheds valid and invalid keys alike", async () => {
    const app = await open(createShopOptions());
    const operator = await signInToConsole(app, KEYS.admin);
    const viewer = await signInToConsole(app, KEYS.viewer);
    await app.advanceClock(13 * HOUR_MS);
    const delayCallbacks: (() => void)[] = [];
    const originalAfter = app.clock.after.bind(app.clock);
    app.clock.after = (delayMs, callback, isPacing) => {
      if (!isPacing) return originalAfter(delayMs, callback);
      delayCallbacks.push(callback);
      return () => {};
    };

    const outcomes: string[] = [];
    const attemptSignIn = async (key: string, client = createConsoleClient(app)) => {
      const { status, text } = await client.post("sign-in", { key }, NO_REDIRECT);
      return text.includes("could not be checked") ? "busy" : status;
    };
    const attempts = Array.from({ length: 50 }, async (_, index) =>
      outcomes.push(`${await attemptSignIn(`wrong-${index}`)}`),
    );
    await vi.waitUntil(() => outcomes.length === 45);
    expect(outcomes.toSorted()).toEqual([...Array(10).fill("401"), ...Array(35).fill("busy")]);
    expect([await attemptSignIn(KEYS.admin), await attemptSignIn(KEYS.admin, viewer)]).toEqual(["busy", "busy"]);
    expect(await attemptSignIn(KEYS.admin, operator)).toBe(303);

    for (let outcomeCount = 46; outcomeCount <= 50; outcomeCount++) {
      expect(delayCallbacks).toHaveLength(1);
      delayCallbacks.pop()();
      await vi.waitUntil(() => outcomes.length === outcomeCount, { interval: 1 });
    }
    await Promise.all(attempts);
    expect(outcomes.slice(45)).toEqual(Array(5).fill("429"));
  });

  it("rejects a cross-origin sign-in, and a body over the size limit", async () => {
    const client = createConsoleClient(await open(createShopOptions()));
    for (const headers of [{ "sec-fetch-site": "same-site" }, { origin: "http://shop.example" }, { origin: "null" }])
      expect((await client.post("sign-in", { key: KEYS.admin }, { headers })).status).toBe(403);
    expect((await client.post("sign-in", { key: "k".repeat(2 ** 20) })).status).toBe(413);
    expect(client.cookie).toBe("");
  });

  it("inlines the stylesheet and the script that its Content-Security-Policy allows", async () => {
    const { paidonce } = await open();
    await expectInlineAssets(await paidonce.fetch(new Request("http://localhost/console/sign-in")));
  });

  it("says what to do when no key is configured", async () => {
    const page = await createConsoleClient(await open({ apiKeys: {} })).get("overview");
    expect(page.text).toContain("No key is configured");
  });

  it("works under basePath", async () => {
    const client = createConsoleClient(await open({ ...createShopOptions(), basePath: "/api/pay" }));
    const signInPage = await client.send("/api/pay/console");
    const page = await client.post("/api/pay/console/sign-in", { key: KEYS.admin });
    expect([signInPage.status, page.status]).toEqual([200, 200]);
    expect(page.text).toContain("Nothing needs attention");
    expect(page.links.filter((link) => !/^[a-z]+(\?|$)/.test(link))).toEqual([]);
  });

  it("reports a body parser that Express ran first", async () => {
    const app = await open(createShopOptions());
    const url = await startHttpServer(express().use(express.urlencoded()).use("/pay", app.paidonce.nodeHandler));
    const response = await fetch(`${url}/pay/console/sign-in`, {
      method: "POST",
      body: new URLSearchParams({ key: "k" }),
    });
    expect(response.status).toBe(500);
    expect(await response.text()).toContain("Mount paidonce before that middleware");
  });
});
