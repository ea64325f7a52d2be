import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import pg from "pg";
import { expect, inject, onTestFinished, test } from "vitest";
import { createProject, startTestPostgres } from "./project.js";
import { getToolPath } from "./user-app.js";

const CREATE_USERS = "CREATE TABLE users (id text PRIMARY KEY, credits integer); INSERT INTO users VALUES ('ada', 0)";
const PURCHASE_SCRIPT = `
  import { signWebhook } from "paidonce/testing";
  const { paidonce } = await import(process.argv[2]);
  const terms = { amount: "20.00", currency: "EUR" };
  await paidonce.orders.put("ord-1", { ...terms, data: { user: "ada", credits: 500 } });
  const source = { provider: "stripe", secrets: [process.env.STRIPE_WEBHOOK_SECRET] };
  const webhook = signWebhook(source, { ...terms, reference: "ord-1" });
  await Promise.all([1, 2, 3].map(() => paidonce.webhook("cards")(webhook.toRequest())));
  await paidonce.runDue();
  await paidonce.stop();`;

test("the transactional handlers in docs/your-database.md compile, and credit once", async () => {
  const page = readFileSync(join(inject("source"), "docs/your-database.md"), "utf8");
  const [postgresCode, sqliteCode] = [...page.matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);
  const project = createProject("test/e2e/package/app");
  project.write("on-postgres.ts", postgresCode);
  project.write("on-sqlite.ts", sqliteCode);
  project.write("tsconfig.json", project.read("tsconfig.json").replace('"app.ts"', '"on-postgres.ts", "on-sqlite.ts"'));
  project.write("purchase.js", PURCHASE_SCRIPT);
  await project.run(["npm", "install", inject("tarball"), "@types/node@26", "@types/better-sqlite3"]);
  await project.run([getToolPath("tsc")]);

  const env = { DATABASE_URL: await startTestPostgres(), STRIPE_WEBHOOK_SECRET: "whsec_made_up" };
  const postgres = new pg.Client(env.DATABASE_URL);
  await postgres.connect();
  onTestFinished(() => postgres.end());
  await postgres.query(CREATE_USERS);
  await project.run(["node", "purchase.js", "./on-postgres.js"], env);
  expect((await postgres.query("SELECT credits FROM users")).rows).toEqual([{ credits: 500 }]);

  const sqlite = new Database(join(project.directory, "app.db")).exec(CREATE_USERS);
  onTestFinished(() => void sqlite.close());
  await project.run(["node", "purchase.js", "./on-sqlite.js"], env);
  expect(sqlite.prepare("SELECT credits FROM users").all()).toEqual([{ credits: 500 }]);
});
