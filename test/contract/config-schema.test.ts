import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { generateConfigSchema } from "../../scripts/config-schema.ts";
import { writeStarterConfig } from "../../src/cli/starter-config.js";
import { PROVIDERS } from "../../src/providers/registry.js";
import { createTempDirectory } from "../support/databases.js";

const readProjectFile = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const committed = readProjectFile("paidonce.schema.json");
const schema = z.fromJSONSchema(JSON.parse(committed));
const getIssues = (config: unknown) => schema.safeParse(config).error?.issues ?? [];

const shop = { provider: "payrequest", secrets: ["${SECRET}"] };
const base = { database: "./paidonce.db", sources: { shop } };

test("paidonce.schema.json is current; if not, run `npm run build && node scripts/config-schema.ts`", () => {
  expect(committed).toBe(generateConfigSchema());
});

test.for(PROVIDERS.map(({ name }) => name))("it accepts the starter for %s", (provider) => {
  const directory = createTempDirectory();
  const stdoutSpy = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => stdoutSpy.mockRestore());
  writeStarterConfig(join(directory, "paidonce.yaml"), provider);
  expect(getIssues(parse(readFileSync(join(directory, "paidonce.yaml"), "utf8")))).toEqual([]);
});

test.for(["examples/php-shop/paidonce.yaml", "deploy/paidonce.yaml"])("it accepts %s", (path) => {
  expect(getIssues(parse(readProjectFile(path)))).toEqual([]);
});

test.for(
  Object.entries({
    "a variable in a pattern, a choice, a URL, a time or a count": {
      listen: "0.0.0.0:${PORT}",
      sources: { shop: { ...shop, mode: "${MODE}", since: "${SINCE}" } },
      destinations: { default: { url: "${SHOP}/fulfil", secret: "${FULFIL_SECRET}", concurrency: "${COUNT}" } },
    },
    "an amount and an id written as numbers": {
      offers: { pro: { source: "shop", providerKey: 42, amount: 29.9, currency: "EUR" } },
    },
    "an empty section": { destinations: null },
  }),
)("it accepts %s", ([, change]) => {
  expect(getIssues({ ...base, ...change })).toEqual([]);
});

test.for(
  Object.entries({
    "a misspelt key": { destination: {} },
    "no database": { database: undefined },
    "an unknown provider": { sources: { shop: { ...shop, provider: "strype" } } },
    "another provider's option": { sources: { shop: { ...shop, paidStatuses: ["paid"] } } },
    "a provider's required option left out": { sources: { shop: { ...shop, provider: "uugate" } } },
    "a source with no secret": { sources: { shop: { provider: "payrequest" } } },
    "a duration with no unit": { keepBodies: "90" },
    "a variable with no braces": { listen: "$LISTEN" },
    "an unknown log level": { log: "loud" },
    "a handler, which only code can pass": { destinations: { default: { handler: "fulfil" } } },
    "an offer with no currency": { offers: { pro: { source: "shop", providerKey: "42", amount: "1" } } },
  }),
)("it rejects %s", ([, change]) => {
  expect(getIssues({ ...base, ...change })).not.toEqual([]);
});
