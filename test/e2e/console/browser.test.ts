import express from "express";
import { describe, expect, it } from "vitest";
import { signInToConsole } from "../../support/console-client.js";
import { createShopOptions, KEYS, seedHostileText, seedShop } from "../../support/console-fixtures.js";
import { createEmptyDatabase } from "../../support/databases.js";
import { startHttpServer } from "../../support/mock-server.js";
import { openTestApp } from "../../support/test-app.js";
import { executablePath, getAxeViolations, setUpBrowser } from "./chromium.js";

/** Mounts paidonce in Express under a prefix, without `basePath`. */
async function startShop() {
  const effects: string[] = [];
  const app = await openTestApp({ ...createEmptyDatabase("sqlite"), ...createShopOptions(effects) });
  await seedShop(app);
  effects.length = 0;
  const requestLog: string[] = [];
  const expressApp = express().use((request, _, next) => {
    requestLog.push(`${request.url} ${request.headers.referer}`);
    next();
  });
  const origin = await startHttpServer(expressApp.use("/pay", app.paidonce.nodeHandler));
  return { app, effects, requestLog, url: `${origin}/pay/console` };
}

describe.skipIf(!executablePath)("the console in a browser", () => {
  const openPage = setUpBrowser();

  it("signs in, searches, previews and resolves, without scripts", async () => {
    const { app, effects, url } = await startShop();
    const page = await openPage({ javaScriptEnabled: false });
    await page.goto(url);
    await page.getByLabel("API key").fill(KEYS.admin);
    await page.keyboard.press("Enter");
    await page.getByRole("searchbox").fill("mei@example.org");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "Review: amount mismatch" }).click();
    await page.getByRole("button", { name: "Accept" }).click();
    await page.getByText("Order ord-8QF4YE becomes paid").waitFor();
    expect(effects).toEqual([]);
    await page.getByLabel("Note").fill("Spring coupon");
    await page.getByRole("button", { name: "Confirm: accept" }).click();
    await page.getByText("Resolved by ops").waitFor();
    await app.waitUntilIdle();
    expect(effects).toEqual(["ord-8QF4YE"]);
    expect(await page.context().cookies()).toMatchObject([{ path: "/pay/console", httpOnly: true, sameSite: "Lax" }]);
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("API key").waitFor();
    expect(await page.context().cookies()).toEqual([]);
  });

  it("signs in from a link without the key in any URL that the server receives, and resolves in bulk by keyboard", async () => {
    const { app, requestLog, url } = await startShop();
    const page = await openPage();
    await page.goto(`${url}/sign-in#key=${encodeURIComponent(KEYS.admin)}`);
    await page.waitForURL(`${url}/overview`);
    const history = await (await page.context().newCDPSession(page)).send("Page.getNavigationHistory");
    expect([...requestLog, ...history.entries.map((entry) => entry.url)].join()).not.toContain(KEYS.admin);
    await page.keyboard.press("/");
    expect(await page.evaluate("document.activeElement.id")).toBe("search");

    await page.getByRole("link", { name: "See all" }).press("Enter");
    await page.waitForURL(/reviews/);
    await page.getByLabel("Select all").press("Space");
    await page.getByText("5 selected").waitFor();
    expect(await page.getByRole("button", { name: "Accept" }).isDisabled()).toBe(true);
    await page.getByLabel("Select Outcome unknown").press("Space");
    await page.getByRole("button", { name: "Dismiss" }).press("Enter");
    await page.getByRole("button", { name: "Confirm: dismiss" }).press("Enter");
    await page.getByText("4 reviews resolved").waitFor();
    expect(await app.getReviewReasons()).toEqual(["outcome_unknown"]);
  });

  it("has no axe violation and no horizontal overflow on any page, wide and light or narrow and dark", async () => {
    const { app, url } = await startShop();
    await seedHostileText(app);
    const paths = [...(await (await signInToConsole(app, KEYS.admin)).crawlPages()).keys()].filter(
      (path) => !/south|status=/.test(path),
    );
    const pathsByLength = paths.sort((a, b) => a.length - b.length);
    const longestPathByPage = new Map(pathsByLength.map((path) => [path.split("?")[0], path]));
    const page = await openPage();
    page.on("dialog", () => expect.unreachable("hostile text ran as a script"));
    await page.goto(`${url}/sign-in#key=${KEYS.admin}`);
    await page.waitForURL(/overview/);
    for (const path of [...longestPathByPage.values(), "sign-in", "reviews?merchant=south"]) {
      await page.goto(`${url}/${path}`);
      for (const [width, colorScheme] of [
        [1280, "light"],
        [360, "dark"],
      ] as const) {
        await page.setViewportSize({ width, height: 800 });
        await page.emulateMedia({ colorScheme });
        expect.soft(await getAxeViolations(page), `${path} at ${width}`).toEqual([]);
        expect.soft(await page.evaluate("document.documentElement.scrollWidth"), path).toBeLessThanOrEqual(width);
      }
    }
  }, 240_000);
});
