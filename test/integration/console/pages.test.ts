import { expect, it, onTestFinished } from "vitest";
import { ROUTES } from "../../../src/console/pages/routes.js";
import { DAY_MS, MINUTE_MS } from "../../support/clock.js";
import { signInToConsole } from "../../support/console-client.js";
import { createShopOptions, HOSTILE_TEXT, KEYS, seedHostileText, seedShop } from "../../support/console-fixtures.js";
import { startPayRequestMock } from "../../support/providers/payrequest/mock.js";
import { describeEachStore, SHOP, TERMS } from "../../support/test-app.js";

const getPageName = (path: string) => path.split("?")[0];

describeEachStore("console pages", (open) => {
  async function openShop() {
    const app = await open(createShopOptions());
    await seedShop(app);
    return { app, admin: await signInToConsole(app, KEYS.admin) };
  }

  it("return 200 with a strict Content-Security-Policy, and escape untrusted text", async () => {
    const { app, admin } = await openShop();
    await seedHostileText(app);
    const pages = [...(await admin.crawlPages()).values(), await admin.get("search", { q: `${HOSTILE_TEXT}?` })];
    const pageNames = Object.keys(ROUTES).filter((name) => ROUTES[name].get);
    expect(new Set(pages.map(({ path }) => getPageName(path)))).toEqual(new Set(pageNames));
    for (const { path, status, headers, html, markup } of pages) {
      expect([path, status]).toEqual([path, 200]);
      expect(headers.get("content-security-policy")).toMatch(
        /^default-src 'none'; style-src 'sha256-[^' ]+'; script-src 'sha256-[^' ]+';/,
      );
      expect(headers.get("cache-control")).toBe("no-store");
      expect(html.match(/<script/g)).toHaveLength(1);
      expect(markup).not.toMatch(/<img src=x|" onfocus=|[\u202e\0]|(href|src|action)="(https?:|javascript:|\/)/);
    }
    expect(pages.find(({ path }) => getPageName(path) === "reviews").text).toMatch(
      /29.00 EUR 19.90 EUR .* Unreadable event/,
    );
    const pagesWithMarkup = pages.filter(({ text }) => text.includes("<img src=x onerror=alert(1)>"));
    expect([...new Set(pagesWithMarkup.map(({ path }) => getPageName(path)))]).toEqual(
      expect.arrayContaining([
        "overview",
        "purchase",
        "review",
        "event",
        "payments",
        "tasks",
        "wallet",
        "audit",
        "search",
      ]),
    );
  });

  it("show no data to a key of another merchant, for any URL", async () => {
    const { app, admin } = await openShop();
    const south = await signInToConsole(app, KEYS.south);
    const privateDataPattern =
      /ord-|8041\d|8042\d|example\.org|user-7|LIC-|\bcards\b|\bshop\b|Bank fee|Signature wrong|19\.90 EUR/;
    const searches = ["noor@example.org", "ord-7K2M9Q", "80417", "user-7"].map((q) => `search?q=${q}`);
    for (const path of [...(await admin.crawlPages()).keys(), ...searches]) {
      const url = new URL(path, "http://localhost/console/");
      if (url.searchParams.get("merchant") === "default") expect((await south.send(path)).status).toBe(404);
      url.searchParams.delete("merchant");
      // A page may echo its query parameters.
      const { text } = await south.send(url.href);
      expect([...url.searchParams.values()].reduce((rest, value) => rest.replaceAll(value, ""), text)).not.toMatch(
        privateDataPattern,
      );
    }
    for (const { status, markup } of (await south.crawlPages()).values()) {
      expect(status).toBe(200);
      expect(markup).not.toContain("merchant=");
    }
  });

  it("offer no action to a viewer", async () => {
    const { app } = await openShop();
    for (const { status, markup } of (await (await signInToConsole(app, KEYS.viewer)).crawlPages()).values()) {
      expect(status).toBe(200);
      expect(markup).not.toMatch(/(href|action)="(resolve|enter|sync)/);
    }
  });

  it("find a purchase by reference, any provider id or e-mail, and show the verdict first", async () => {
    const { admin } = await openShop();
    for (const q of ["ord-2ZC6VN", " ord-2ZC6VN ", "pi_80422", "cs_live_80422", "Amara@Example.org"]) {
      const { text } = await admin.get("search", { q });
      expect(text).toMatch(/^ Order ord-2ZC6VN Paid, but its delivery is in doubt .* In doubt .* did not answer/);
    }
    expect((await admin.get("search", { q: "noor@example.org" })).text).toMatch(/80421 .* In review .* 80417/);
    expect((await admin.get("search", { q: "user-7" })).text).toContain("Balance 420 credits");
    expect((await admin.get("search", { q: "top-up-31" })).text).toMatch(/Ledger entries .* user-7 top-up-31 \+500/);
    expect((await admin.get("search", { q: "nobody" })).text).toMatch(/Nothing found .* a webhook was rejected/);
  });

  it("distinguish references that differ only in characters that URLs or HTML cannot represent", async () => {
    const app = await open();
    const references = ["a\ud800", "a\ufffd", "a\0", "a\r\n", "a/../b", "a%2F"];
    for (const [index, reference] of references.entries())
      await app.paidonce.orders.put(reference, { amount: `${index + 1}.00`, currency: "EUR" });
    const admin = await signInToConsole(app, KEYS.admin);
    const links = (await admin.get("orders")).links.filter((link) => getPageName(link) === "purchase").reverse();
    expect(links).toHaveLength(references.length);
    for (const [index, link] of links.entries())
      expect((await admin.send(link)).text).toContain(`Open ${index + 1}.00 EUR`);
  });

  it("count payments, repeats, recoveries and holds in the chosen period, and show each source's health", async () => {
    const mock = await startPayRequestMock();
    onTestFinished(() => mock.close());
    const app = await open({ sources: { shop: { ...SHOP, api: mock.api } } });
    await app.sendPayment({ id: "1" });
    await app.advanceClock(2 * DAY_MS);
    for (const reference of ["a", "b"]) await app.paidonce.orders.put(reference, TERMS);
    for (let copy = 0; copy < 4; copy++) await app.sendPayment({ id: "2", reference: "a" });
    mock.add({ id: "3", amount: "19.90", paidAt: app.clock.now(), reference: "b" });
    await app.advanceClock(10 * MINUTE_MS);
    await app.postWebhook({ ...app.signWebhook(), body: "{}" });
    const admin = await signInToConsole(app, KEYS.admin);
    const getMetrics = async (range: string) =>
      [...(await admin.get("overview", { range })).markup.matchAll(/class="big">(\d+)/g)].map(([, count]) =>
        Number(count),
      );
    expect(await getMetrics("24h")).toEqual([2, 3, 1, 0]);
    expect(await getMetrics("7d")).toEqual([3, 3, 1, 1]);
    expect(await getMetrics("30d")).toEqual([3, 3, 1, 1]);
    const { text } = await admin.get("overview");
    expect(text).toContain("10 min ago just now Found 1 missed payment Signature wrong None accepted since");
    expect(text).toContain("≤ 10 ms 2 ≤ 100 ms 0");

    await mock.close();
    for (let sweep = 0; sweep < 8; sweep++) await app.advanceClock(10 * MINUTE_MS);
    expect((await admin.get("overview")).text).toMatch(/Alert, raised .* Sweeps of source shop .* Failing/);
  });

  it("reconcile a period, and link each total to its payments", async () => {
    const { admin } = await openShop();
    const report = await admin.get("reconciliation");
    expect(report.text).toContain("shop · EUR 157.50 7 payments 58.80 3 payments – 98.70 4 payments");
    const held = await admin.send(report.links.find((link) => link.includes("of=held&source=shop")));
    expect(held.text.match(/804\d\d/g)).toEqual(["80424", "80423", "80421", "80420"]);
    const swapped = await admin.get("reconciliation", { first: "2027-01-02", last: "2026-12-31" });
    expect([swapped.markup.match(/value="\d{4}-[\d-]+"/g), swapped.text]).toEqual([
      ['value="2026-12-31"', 'value="2027-01-02"'],
      expect.stringContaining("157.50 7 payments"),
    ]);
    const earlierReport = await admin.get("reconciliation", { first: "2026-12-01", last: "2027-01-01" });
    expect(earlierReport.text).toContain("No money was received");
  });

  it("mark a truncated reconciliation, and count every payment with `whole=true`", async () => {
    const app = await open({ sources: { shop: { ...SHOP, since: "2027-01-01T00:00:00Z" } } });
    const getPaidAt = (ageSeconds: number) => new Date(app.clock.now() - ageSeconds * 1000);
    await Promise.all(
      Array.from({ length: 1510 }, (_, index) =>
        app.postWebhook(app.signWebhook({ id: String(index + 1), paidAt: getPaidAt(index) })),
      ),
    );
    const admin = await signInToConsole(app, KEYS.admin);
    const truncated = await admin.get("reconciliation");
    expect(truncated.text).toMatch(/Only part of the period is counted .* 29850.00 1,500 payments/);
    const complete = await admin.send(truncated.links.find((link) => link.includes("whole=true")));
    expect(complete.text).toContain("30049.00 1,510 payments");
    expect(complete.text).not.toContain("Only part");
  });

  it("paginate a long list without a gap", async () => {
    const app = await open();
    await Promise.all(Array.from({ length: 60 }, (_, index) => app.paidonce.orders.put(`ord-${index}`, TERMS)));
    const admin = await signInToConsole(app, KEYS.admin);
    const first = await admin.get("orders", { status: "open" });
    const second = await admin.send(/rel="next" href="([^"]+)"/.exec(first.markup)[1].replaceAll("&amp;", "&"));
    expect(second.path).toContain("status=open");
    expect(new Set((first.text + second.text).match(/ord-\d+/g)).size).toBe(60);
  });

  it("name the cause of the error for an invalid URL", async () => {
    const admin = await signInToConsole(await open(), KEYS.admin);
    const expected = {
      "orders?status=lost": [400, "status: must be one of open"],
      "payments?after=x": [400, "after: must be"],
      "reconciliation?first=2027-02-30": [400, "First day: must be a date"],
      "figure?of=constructor": [400, "figure: must be one of"],
      "resolve?id=x&action=pay": [400, "action: must be one of"],
      [`search?q=${"x".repeat(600)}`]: [400, "at most"],
      purchase: [400, "must not be empty"],
      "review?id=x": [404, "There is no review"],
      "overview?merchant=west": [404, "There is no merchant"],
      "no/such/page": [404, "no such page"],
    };
    for (const [path, [status, message]] of Object.entries(expected))
      expect(await admin.send(path)).toMatchObject({ status, text: expect.stringContaining(message as string) });
  });
});
