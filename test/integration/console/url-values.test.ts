import { expect, it } from "vitest";
import { signInToConsole } from "../../support/console-client.js";
import { ADMIN_KEY, describeEachStore, TERMS } from "../../support/test-app.js";

const EMAIL = "ana@example.org";
const OTHER_KEY = "other-key-for-tests";

describeEachStore("an e-mail address in the console", (open) => {
  it("is in no URL, whether it is searched for or is a wallet id", async () => {
    const app = await open({ apiKeys: { ops: { key: ADMIN_KEY }, other: { key: OTHER_KEY } } });
    for (const reference of ["ord-1", "ord-2"]) {
      await app.paidonce.orders.put(reference, { ...TERMS, credit: { wallet: EMAIL } });
      await app.sendPayment({ reference, email: EMAIL });
    }
    const client = await signInToConsole(app, ADMIN_KEY);
    const pages = await client.crawlPages();
    expect(pages.get("overview").markup).toMatch(/<form method="post" action="search">/);
    const csrf = pages.get("overview").getField("csrf");
    const results = await client.post("search", { csrf, q: EMAIL });
    expect(results.text).toMatch(/ord-1.*ord-2|ord-2.*ord-1/);
    const wallet = await client.post("wallet", { csrf, id: EMAIL });
    expect(wallet.text).toContain("39.80");
    const urls = [...pages.keys(), results.path, ...results.links, wallet.path];
    expect(urls.filter((url) => url.includes("example.org"))).toEqual([]);

    const errorPage = await (await signInToConsole(app, OTHER_KEY)).send(results.path);
    expect([errorPage.status, errorPage.text]).toEqual([400, expect.stringContaining("another API key")]);
  });
});
