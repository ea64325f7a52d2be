import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { startShop } from "../../src/demo/shop.js";
import { expectInlineAssets } from "../support/console-client.js";
import { createTempDirectory } from "../support/databases.js";

/** Runs the demo with an empty directory as both its working directory and TMPDIR. */
function startDemo(flags: string) {
  const directory = createTempDirectory();
  const child = spawn(process.execPath, [resolve("dist/cli/main.js"), "demo", ...flags.split(" ")], {
    cwd: directory,
    env: { ...process.env, TMPDIR: directory },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const demo = { child, directory, stdout: "", closed: once(child, "close") };
  child.stdout.on("data", (text) => (demo.stdout += text));
  return demo;
}

test("the demo delivers each matching purchase once, also if its webhook was dropped, and leaves no file", async () => {
  const demo = startDemo("--purchases 46 --rate 100 --exit --json");
  expect(await demo.closed).toEqual([0, null]);
  const counts = JSON.parse(demo.stdout);
  expect(counts).toMatchObject({
    purchases: 46,
    webhooksDropped: 4,
    misfits: 4,
    deliveries: 42,
    duplicatesDelivered: 0,
  });
  expect(counts.webhooksSent).toBeGreaterThan(2 * 46);
  expect(readdirSync(demo.directory)).toEqual([]);
});

test("its link has a valid key, an accepted review reaches its shop, and Ctrl-C cleans up", async () => {
  const demo = startDemo("--purchases 4 --rate 100");
  const waitForOutput = (text: string) => vi.waitFor(() => expect(demo.stdout).toContain(text), 30_000);
  await waitForOutput("purchases 4  deliveries 3 ");
  const [, url, key] = /(http:\S+)\/console\/sign-in#key=(\w+)/.exec(demo.stdout);
  const signInResponse = await fetch(`${url}/console/sign-in`);
  expect(signInResponse.status).toBe(200);
  await expectInlineAssets(signInResponse);
  const headers = { authorization: `Bearer ${key}` };
  const { data } = await (await fetch(`${url}/v1/reviews?status=open`, { headers })).json();
  expect(data).toMatchObject([{ reason: "amount_mismatch" }]);
  await fetch(`${url}/v1/reviews/${data[0].id}/resolve`, { method: "POST", headers, body: '{"action":"accept"}' });
  await waitForOutput("deliveries 4  duplicates delivered 0");
  expect(readdirSync(demo.directory)).toHaveLength(1);
  demo.child.kill("SIGINT");
  expect(await demo.closed).toEqual([0, null]);
  expect(readdirSync(demo.directory)).toEqual([]);
});

test("its shop counts duplicate deliveries, and accepts only signed requests", async () => {
  const shop = await startShop();
  onTestFinished(shop.close);
  const body = JSON.stringify({ data: { order: { reference: "A" } } });
  const headers = {
    "webhook-id": "po_1",
    "webhook-timestamp": "1000",
    "webhook-signature": new Webhook(shop.secret).sign("po_1", new Date(1_000_000), body),
  };
  const statuses: number[] = [];
  for (const requestHeaders of [headers, headers, {}])
    statuses.push((await fetch(shop.url, { method: "POST", headers: requestHeaders, body })).status);
  expect(statuses).toEqual([200, 200, 401]);
  expect(shop.deliveryCounts.get("A")).toBe(2);
});
