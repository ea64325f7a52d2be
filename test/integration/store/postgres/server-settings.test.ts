import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, statSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findPostgres, startPostgres } from "../../../../scripts/postgres.ts";
import { openTestApp, TERMS } from "../../../support/test-app.js";
import { openTestStore } from "./helpers.js";

/** Every setting that changes how values are written as text, or how literals are read. */
const UNUSUAL_SETTINGS = {
  bytea_output: "escape",
  client_encoding: "LATIN1",
  standard_conforming_strings: "off",
  array_nulls: "off",
  quote_all_identifiers: "on",
  extra_float_digits: -15,
  DateStyle: "German",
  IntervalStyle: "iso_8601",
  TimeZone: "Pacific/Kiritimati",
  search_path: "",
  default_transaction_isolation: "serializable",
};

function createCertificate(dataDirectory: string) {
  const [key, certificate] = ["server.key", "server.crt"].map((name) => join(dataDirectory, name));
  const options = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost".split(" ");
  const names = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
  execFileSync("openssl", [...options, ...names, "-keyout", key, "-out", certificate], { stdio: "ignore" });
  const { uid, gid } = statSync(dataDirectory);
  for (const file of [key, certificate]) chownSync(file, uid, gid);
  chmodSync(key, 0o600);
}

describe.skipIf(!findPostgres())("a PostgreSQL server with unusual settings and a self-signed certificate", () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    const settings = { ...UNUSUAL_SETTINGS, ssl: "on", fsync: "off" };
    server = await startPostgres({ settings, beforeStart: createCertificate });
  });
  afterAll(() => server.stop());

  test("returns bodies, bytes and text as they were stored", async () => {
    const app = await openTestApp({ database: server.url });
    const reference = 'é 注文 \\ "NULL"';
    await app.paidonce.orders.put(reference, TERMS);
    const webhook = app.signWebhook({ reference });
    await app.postWebhook(webhook);
    await app.waitUntilIdle();
    expect(app.delivered).toMatchObject([{ order: { reference } }]);
    const { db } = (await app.getContext()).store;
    expect(await db.selectFrom("events").select("body").execute()).toEqual([{ body: Buffer.from(webhook.body) }]);
    for (const bytes of [Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)), Buffer.from("\\x41\\\\101")])
      expect((await sql`SELECT ${bytes}::bytea AS bytes`.execute(db)).rows).toEqual([{ bytes }]);
  });

  test("sslmode=require is refused with two settings to choose from, and both connect with TLS", async () => {
    await expect(openTestStore(`${server.url}?sslmode=require`)).rejects.toThrow(
      /self-signed certificate.*sslmode=verify-full&sslrootcert=.*sslmode=no-verify/,
    );
    for (const parameters of [
      `sslmode=verify-full&sslrootcert=${server.dataDirectory}/server.crt`,
      "sslmode=no-verify",
    ]) {
      const { store } = await openTestStore(`${server.url}?${parameters}`);
      const { rows } = await sql`SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`.execute(store.db);
      expect(rows).toEqual([{ ssl: true }]);
    }
  });

  test("the error for the application's own pool names `ssl.ca`", async () => {
    const pool = new pg.Pool({ connectionString: server.url, ssl: true });
    onTestFinished(() => pool.end());
    await expect(openTestStore(pool)).rejects.toThrow(/self-signed certificate.*`ssl.ca`/);
  });
});
