import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { findFreePort } from "../../../scripts/free-port.ts";
import * as library from "../../../src/index.js";
import { spawnCli } from "../../support/cli-runner.js";
import { createTempDirectory } from "../../support/databases.js";

const DIST_URL = new URL("../../../dist/", import.meta.url);

it("the library exports no class but those that the CLI's bundle shares with it", () => {
  const classes = Object.entries(library).filter(([, value]) => String(value).startsWith("class"));
  expect(classes.map(([name]) => name).sort()).toEqual(["NotDone", "PaidOnceError", "Refused"]);
});

it("`serve` recognizes the library's Refused when a JavaScript configuration throws it", async () => {
  const cwd = createTempDirectory();
  writeFileSync(
    join(cwd, "config.mjs"),
    `import { Refused } from "${new URL("index.js", DIST_URL)}";
    export default {
      database: "shop.db",
      listen: "127.0.0.1:${await findFreePort()}",
      sources: { shop: { provider: "payrequest", mode: "test", secrets: ["test-secret"] } },
      destinations: { default: { handler: () => Promise.reject(new Refused()) } },
      offers: { pro: { source: "shop", providerKey: "42", amount: "29.00", currency: "EUR" } },
    };`,
  );
  let output = "";
  const startCommand = (...args: string[]) => {
    spawnCli([...args, "--config", "config.mjs"], { cwd }).child.stdout.on("data", (text) => {
      output += text;
    });
  };
  startCommand("serve");
  await vi.waitUntil(() => output.includes("listening"), 30_000);
  startCommand("send", "shop");
  await vi.waitUntil(() => output.includes('"outcome"'), 30_000);
  expect(output).toContain('"outcome":"refused"');
});
