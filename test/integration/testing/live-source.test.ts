import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { runCommand } from "../../../src/cli/program.js";
import { createTempDirectory } from "../../support/databases.js";
import { startHttpServer } from "../../support/mock-server.js";
import { describeEachStore, TERMS } from "../../support/test-app.js";

describeEachStore("test payments", (open) => {
  it.for(["send", "drill"])("%s refuses a live source before it makes any request", async (command) => {
    const app = await open();
    await app.paidonce.orders.put("ord-1", TERMS);
    let requestCount = 0;
    const origin = await startHttpServer((request, response) => {
      requestCount++;
      app.paidonce.nodeHandler(request, response);
    });
    const config = join(createTempDirectory(), "paidonce.yaml");
    const { database, schema, sources } = app.options;
    writeFileSync(config, JSON.stringify({ database, schema, sources }));
    const flags =
      command === "send" ? ["shop", "--reference", "ord-1"] : ["--source", "shop", "--report", `${origin}/report`];
    await expect(
      runCommand([command, ...flags, "--url", `${origin}/webhooks/shop`, "--config", config]),
    ).rejects.toMatchObject({ code: "invalid", message: expect.stringContaining('"shop" has mode: live') });
    expect([requestCount, (await app.paidonce.orders.get("ord-1")).status]).toEqual([0, "open"]);
  });
});
