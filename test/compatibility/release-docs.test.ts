import { spawnSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { createTemporaryDirectory } from "./support/database.ts";
import { SIGNING_SECRET } from "./support/deployment.ts";
import { createTestDatabase, describeDialects, ROOT_DIRECTORY, runCli, runNode } from "./support/fixtures.ts";
import { startMockServer } from "./support/mock-server.ts";

const DOCS_DIRECTORY = join(import.meta.dirname, "release-docs");
const PROGRAMS_DIRECTORY = join(import.meta.dirname, "programs");
/** api-1.ts listens on a fixed port, and your-database-3.ts needs a generated Prisma client. */
const TYPE_CHECKED_ONLY = ["api-1.ts", "your-database-3.ts"];
const PROMETHEUS_FILES = ["monitoring-2.yaml", "monitoring-3.yaml"];

const PAYREQUEST_SOURCE = { provider: "payrequest", secrets: ["payrequest-secret"] };
const readDocumentedFile = (name) => readFileSync(join(DOCS_DIRECTORY, name), "utf8");
/** The source that each block of source-level keys belongs to. */
const ENCLOSING_SOURCES = {
  "providers-custom-2.yaml": {
    ...parse(readDocumentedFile("providers-custom-1.yaml")).sources.gateway,
    preset: undefined,
    paymentTypes: undefined,
  },
  "providers-payrequest-2.yaml": PAYREQUEST_SOURCE,
  "providers-readme-1.yaml": { provider: "mollie" },
};

async function startMock() {
  const server = await startMockServer(() => ({ status: 404 }));
  onTestFinished(server.close);
  return server.origin;
}

function createEnvironment(text, origin) {
  const valuesBySuffix = Object.entries({
    STRIPE_API_KEY: "rk_live_example",
    MOLLIE_API_KEY: "live_example",
    PAYPAL_CLIENT_ID: "ABC123",
    PAYPAL_WEBHOOK_ID: "ABC123",
    REDSYS_SECRET: "A".repeat(32),
    HMAC_KEY: "ab".repeat(32),
    _CONTRACT: `0x${"a".repeat(40)}`,
    _LISTEN: "127.0.0.1:0",
    _URL: origin,
  });
  const getValue = (name) => valuesBySuffix.find(([suffix]) => name.endsWith(suffix))?.[1] ?? SIGNING_SECRET;
  return Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, getValue(name)]));
}

/** Adds the required keys that the file `name` omits, and points its URLs at `origin`. */
function completeOptions(name, origin) {
  const documented = parse(readDocumentedFile(name).replaceAll(/https:\/\/\w+\.example/g, origin));
  const options = {
    sources: { shop: PAYREQUEST_SOURCE },
    ...(name in ENCLOSING_SOURCES ? { sources: { shop: { ...ENCLOSING_SOURCES[name], ...documented } } } : documented),
    database: "./paidonce.db",
  };
  for (const { api } of Object.values<{ api?: { url: string } }>(options.sources)) if (api) api.url = origin;
  return options;
}

test("the released programs type-check against the built package", () => {
  const { stdout, status } = spawnSync(join(ROOT_DIRECTORY, "node_modules/.bin/tsc"), {
    cwd: PROGRAMS_DIRECTORY,
    encoding: "utf8",
  });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});

describeDialects("the released programs", (dialect) => {
  test("run against the built package", async () => {
    const database = await createTestDatabase(dialect);
    const { schema } = database.options;
    const usersTable = schema ? `${schema}.users` : "users";
    if (schema) await database.executeScript(`CREATE SCHEMA ${schema}`);
    await database.executeScript(
      `CREATE TABLE ${usersTable} (id integer, credits integer); INSERT INTO ${usersTable} VALUES (7, 0)`,
    );
    const intent = {
      id: "pi_1",
      created: 1_796_119_200,
      status: "succeeded",
      livemode: true,
      amount: 1990,
      amount_received: 1990,
      currency: "eur",
    };
    const session = {
      id: "cs_live_1",
      created: 1_796_119_200,
      livemode: true,
      status: "complete",
      payment_status: "paid",
      payment_intent: intent,
      amount_total: 1990,
      currency: "eur",
    };
    const server = await startMockServer(({ pathname }) => {
      if (pathname.endsWith(session.id)) return { body: session };
      return pathname === "/v1/events"
        ? { body: { has_more: false, data: [] } }
        : { status: 404, body: { error: { code: "resource_missing" } } };
    });
    onTestFinished(server.close);

    const { exitCode, stdout, stderr } = await runNode(
      [join(PROGRAMS_DIRECTORY, "run-programs.ts")],
      database.directory,
      {
        DATABASE_OPTIONS: JSON.stringify(database.options),
        STRIPE_WEBHOOK_SECRET: "whsec_test",
        MOCK_ORIGIN: server.origin,
      },
    );

    expect(exitCode, stderr).toBe(0);
    const skipped = [...TYPE_CHECKED_ONLY, schema ? "your-database-2.ts" : "your-database-1.ts"];
    expect([...stdout.match(/(?<=^ran ).*/gm), ...skipped].sort()).toEqual(
      globSync("*.ts", { cwd: DOCS_DIRECTORY }).sort(),
    );
    expect(await database.queryRows(`SELECT credits FROM ${usersTable}`)).toEqual([{ credits: 500 }]);
  });
});

describe("the released configuration files (sqlite)", () => {
  const names = globSync("**/*.yaml", { cwd: DOCS_DIRECTORY }).filter((name) => !PROMETHEUS_FILES.includes(name));

  async function getSourceNames(args, directory, env) {
    const { exitCode, stdout, stderr } = await runCli(["status", "--json", ...args], directory, env);
    expect(exitCode, stderr).toBe(0);
    return JSON.parse(stdout).sources.map(({ name }) => name);
  }

  test.for(names)("%s loads in the CLI", async (name) => {
    using directory = createTemporaryDirectory();
    const origin = await startMock();
    const options = completeOptions(name, origin);
    const text = stringify(options);
    writeFileSync(join(directory.path, "paidonce.yaml"), text);
    expect(await getSourceNames([], directory.path, createEnvironment(text, origin))).toEqual(
      Object.keys(options.sources),
    );
  });

  test("examples/usdt-topup/paidonce.config.js loads in the CLI", async () => {
    using directory = createTemporaryDirectory();
    const args = ["--config", join(DOCS_DIRECTORY, "examples/usdt-topup/paidonce.config.js"), "--merchant", "south"];
    const env = {
      DATABASE_URL: join(directory.path, "paidonce.db"),
      GATEWAY_URL: await startMock(),
      PAIDONCE_KEY: SIGNING_SECRET,
      NORTH_CALLBACK_SECRET: "north-callback-secret",
      SOUTH_CALLBACK_SECRET: "south-callback-secret",
    };
    expect(await getSourceNames(args, directory.path, env)).toEqual(["south"]);
  });
});
