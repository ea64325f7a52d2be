import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { parseSettings } from "../../../src/config/settings.js";
import { createPaidOnce } from "../../../src/index.js";
import { createTempDirectory } from "../../support/databases.js";
import { SIGNING_SECRET } from "../../support/mock-server.js";
import { describeEachStore, SHOP, TERMS } from "../../support/test-app.js";

const withSource = (overrides) => ({ sources: { shop: { ...SHOP, ...overrides } } });
const withDestination = (overrides) => ({
  destinations: { default: { url: "http://127.0.0.1/", secret: SIGNING_SECRET, ...overrides } },
});

it.each([
  [withSource({ secrets: undefined }), "sources.shop.secrets"],
  [withSource({ secrets: [] }), "sources.shop.secrets"],
  [withSource({ secrets: [undefined] }), "sources.shop.secrets[0]"],
  [withSource({ secrets: [""] }), "sources.shop.secrets[0]"],
  [withSource({ secrets: ["good", " \n"] }), "sources.shop.secrets[1]"],
  [withSource({ verify: false }), "sources.shop.verify"],
  [withSource({ provider: "nobody" }), "sources.shop.provider"],
  [withSource({ since: "2027-01-01" }), "sources.shop.since"],
  [{ sources: { a: SHOP, b: SHOP } }, "sources.b.secrets"],
  [{ sources: { a: SHOP, b: { ...SHOP, secrets: ["b"], mode: "test" } } }, "sources.b.mode"],
  [{ sources: {} }, "sources"],
  [{ database: undefined }, "database"],
  [{ database: ":memory:" }, "database"],
  [{ database: "mysql://db" }, "database"],
  [{ databse: "x" }, "databse"],
  [{ apiKeys: { ops: { key: "" } } }, "apiKeys.ops.key"],
  [{ apiKeys: { ops: { key: "only-15-letters" } } }, "apiKeys.ops.key"],
  [{ apiKeys: { ops: { key: "exactly-16-chars", merchant: "typo" } } }, "apiKeys.ops.merchant"],
  [withDestination({ secret: undefined }), "destinations.default.secret"],
  [withDestination({ secret: "plain" }), "destinations.default.secret"],
  [withDestination({ url: "shop.example" }), "destinations.default.url"],
  [withDestination({ guarantee: "verify" }), "destinations.default.verifyUrl"],
  [withDestination({ guarantee: "transactional" }), "destinations.default.guarantee"],
  [withDestination({ timeout: 15 }), "destinations.default.timeout"],
  [{ destinations: { default: { log: true } } }, "destinations.default.log"],
  [{ offers: { pro: { ...TERMS, source: "shop", providerKey: "1" } } }, "offers.pro"],
  [{ offers: { pro: { ...TERMS, source: "typo", providerKey: "1" } } }, "offers.pro.source"],
])("rejects %j at %s", (invalidOptions, field) => {
  const parseOptions = () => parseSettings({ database: "paidonce.db", ...withSource({}), ...invalidOptions });
  expect(parseOptions).toThrow(
    expect.objectContaining({ code: "bad_config", field, message: expect.stringContaining(`${field}: `) }),
  );
});

it("rejects SQLite on a serverless host's disk", () => {
  vi.stubEnv("VERCEL", "1");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(() => parseSettings({ database: "/tmp/paidonce.db", ...withSource({}) })).toThrow(/VERCEL.*PostgreSQL/);
});

it("opens nothing when created, so a build needs no secrets; the first use throws", async () => {
  const database = join(createTempDirectory(), "paidonce.db");
  const paidonce = createPaidOnce({ database, ...withSource({ secrets: [undefined] }) });
  paidonce.webhook("shop");
  await expect(paidonce.start()).rejects.toThrow(/sources.shop.secrets\[0\]: is not set. Copy the signing secret/);
  expect(existsSync(database)).toBe(false);
});

describeEachStore("registered sources", (open) => {
  it("rejects a renamed source, and one that changes mode, merchant or provider once it has payments", async () => {
    const app = await (await open(withSource({ mode: "test" }))).restart(withSource({}));
    await app.sendPayment();
    const getRejectedField = (overrides) =>
      app.openReplica(overrides).then(
        () => undefined,
        ({ field }) => field,
      );
    expect(await getRejectedField({ sources: { renamed: SHOP } })).toBe("sources.renamed.secrets");
    expect(await getRejectedField(withSource({ mode: "test" }))).toBe("sources.shop.mode");
    expect(await getRejectedField(withSource({ merchant: "north" }))).toBe("sources.shop.merchant");
    expect(await getRejectedField(withSource({ provider: "stripe", secrets: ["whsec_x"] }))).toBe(
      "sources.shop.provider",
    );
  });
});
