import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { optionsSchema, parseSettings } from "../../src/config/settings.js";
import { ROUTES } from "../../src/http/routes/index.js";
import { createTempDirectory } from "../support/databases.js";
import { SIGNING_SECRET } from "../support/mock-server.js";

const ROOT_DIRECTORY = join(import.meta.dirname, "../..");
const pages = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT_DIRECTORY, "docs"), { recursive: true, encoding: "utf8" }).map((name) => join("docs", name)),
]
  .filter((name) => name.endsWith(".md"))
  .map((name) => ({ name, text: readFileSync(join(ROOT_DIRECTORY, name), "utf8") }));

const listCodeBlocks = (language: string) =>
  pages.flatMap(({ name, text }) =>
    [...text.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "gs"))].map(([, code]) => ({ name, code })),
  );

/** The declarations that the examples assume in the reader's own code. */
const AMBIENT_DECLARATIONS = `
  declare const paidonce: import("paidonce").PaidOnce;
  declare const app: { use(path: string, handler: unknown): void };
  declare const gateway: { findPayments(question: object): Promise<object[]> };
  declare const createReadStream: typeof import("node:fs").createReadStream;
  declare const email: string, sessionId: string;
  declare function sendLicence(order: object, key: string): Promise<string>;
  declare function showLicence(reference: string | null): void;
  declare function keyServerIsUp(signal: AbortSignal): Promise<boolean>;
  declare function findCart(reference: string): Promise<{ id: string; total: string } | undefined>;`;

it("the TypeScript in the docs compiles against the package", () => {
  const directory = createTempDirectory();
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(ROOT_DIRECTORY, join(directory, "node_modules/paidonce"));
  for (const name of ["zod", "@types"])
    symlinkSync(join(ROOT_DIRECTORY, "node_modules", name), join(directory, "node_modules", name));
  // test/e2e/package/your-database.check.ts compiles that page against the installed package.
  const examples = listCodeBlocks("ts").filter(({ name }) => !name.endsWith("your-database.md"));
  for (const [index, { name, code }] of examples.entries()) {
    writeFileSync(join(directory, `${name.replace(/\W/g, "-")}-${index}.mts`), code);
  }
  writeFileSync(join(directory, "ambient.d.ts"), AMBIENT_DECLARATIONS);
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: "nodenext", types: ["node"] };
  writeFileSync(join(directory, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  const { stdout, status } = spawnSync(join(ROOT_DIRECTORY, "node_modules/.bin/tsc"), {
    cwd: directory,
    encoding: "utf8",
  });
  expect([stdout, status]).toEqual(["", 0]);
  expect(examples.length).toBeGreaterThan(10);
});

it("the configuration in the docs is valid", () => {
  const sampleValues = {
    STRIPE_API: "rk_live_x",
    MOLLIE_API: "live_x",
    PAYPAL: "ABC123",
    USER_ID: "1",
    REDSYS: "A".repeat(32),
    HMAC: "ab".repeat(32),
    _URL: "http://127.0.0.1/",
    CONTRACT: `0x${"a".repeat(40)}`,
  };
  const getSampleValue = (variable: string) =>
    Object.entries(sampleValues).find(([substring]) => variable.includes(substring))?.[1] ?? SIGNING_SECRET;
  const configurations = listCodeBlocks("yaml")
    .map(({ name, code }) => ({
      name,
      options: parse(code.replace(/\$\{(\w+)\}/g, (_, variable) => getSampleValue(variable))),
    }))
    .filter(({ options }) => options && Object.keys(options).every((key) => key in optionsSchema.shape));
  for (const { name, options } of configurations) {
    const defaults = {
      sources: { shop: { provider: "payrequest", secrets: ["s"] } },
      destinations: { default: { handler() {} } },
    };
    expect(() => parseSettings({ database: "x.db", ...defaults, ...options }), name).not.toThrow();
  }
  expect(configurations.length).toBeGreaterThan(10);
});

it("every relative link points to an existing file", () => {
  const links = pages.flatMap(({ name, text }) =>
    [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(name), target)),
  );
  expect(links.filter((path) => !existsSync(join(ROOT_DIRECTORY, path)))).toEqual([]);
});

it("the API page lists every route", () => {
  const { text } = pages.find(({ name }) => name === "docs/api.md");
  expect(
    ROUTES.map(({ method, path }) => `${method} ${path}`).filter((route) => !text.includes(`\`${route}\``)),
  ).toEqual([]);
});
