import { describe, expect, test } from "vitest";
import { findTransactionCommand } from "../../../../src/store/postgres/transaction-commands.js";
import { HOUR_MS } from "../../../support/clock.js";
import { createEmptyDatabase, postgresUrl, queryPostgres } from "../../../support/databases.js";
import { openTestApp, TERMS } from "../../../support/test-app.js";

test.each([
  ["SELECT 1; COMMIT; BEGIN", "COMMIT"],
  ["/* a /* nested */ comment */ commit and chain", "COMMIT"],
  ["-- it's a comment\nEND", "END"],
  ["SELECT 'a\\'; ROLLBACK", "ROLLBACK"],
  ["SELECT date'a\\'; ROLLBACK WORK", "ROLLBACK"],
  ["SELECT $1, a$b$c; abort; SELECT $b$", "ABORT"],
  ["SELECT '--'; START/**/TRANSACTION", "START TRANSACTION"],
  ["PREPARE TRANSACTION 'a'", "PREPARE TRANSACTION"],
  ["ROLLBACK WORK TO SAVEPOINT a", undefined],
  ["SAVEPOINT a; rollback transaction /* */ to a; ROLLBACK TO a; RELEASE a", undefined],
  ["SELECT 'it''s; COMMIT', \"; end\", E'\\'; COMMIT' -- ; COMMIT", undefined],
  ["DO $body$ BEGIN PERFORM $$a$$; END $body$; DO $$ BEGIN NULL; END $$", undefined],
  ["SELECT CASE WHEN true THEN 1\nEND; UPDATE commit_log SET ended = true", undefined],
])("findTransactionCommand(%j) returns %s", (sql, expected) => {
  expect(findTransactionCommand(sql)).toBe(expected);
});

describe.skipIf(!postgresUrl)("a transactional handler's `tx` (postgres)", () => {
  /** Delivers one payment to a handler that runs `statements`, and advances the clock past its retries. */
  async function runStatements(...statements: string[]) {
    const { database, schema } = createEmptyDatabase("postgres");
    const errors = [];
    async function handler({ tx }) {
      try {
        for (const statement of statements) await tx.query(statement.replace("licences", `${schema}.licences`));
      } catch (error) {
        errors.push(error.message);
        throw error;
      }
    }
    const app = await openTestApp({
      database,
      schema,
      destinations: { default: { guarantee: "transactional", handler } },
    });
    await queryPostgres(`CREATE TABLE ${schema}.licences (n integer)`);
    await app.paidonce.orders.put("o", TERMS);
    await app.sendPayment({ reference: "o" });
    await app.advanceClock(HOUR_MS);
    const [{ status }] = (await app.paidonce.tasks.list()).data;
    return {
      status,
      errors,
      reasons: await app.getReviewReasons(),
      rows: await queryPostgres(`SELECT n FROM ${schema}.licences`),
    };
  }

  test("refuses a COMMIT among several statements, so the handler has no effect", async () => {
    const { rows, errors } = await runStatements("INSERT INTO licences VALUES (1)", "SELECT 1; COMMIT; BEGIN");
    expect([rows, errors[0]]).toEqual([[], expect.stringMatching(/^COMMIT is refused/)]);
  });

  test("allows savepoints", async () => {
    const result = await runStatements(
      "INSERT INTO licences VALUES (1); SAVEPOINT a",
      "INSERT INTO licences VALUES (2)",
      "ROLLBACK WORK TO SAVEPOINT a",
    );
    expect(result).toEqual({ status: "done", errors: [], reasons: [], rows: [{ n: 1 }] });
  });

  test.each(["COMMIT", "COMMIT; BEGIN", "COMMIT AND CHAIN"])(
    "detects a %s that a changed string syntax hid from the guard, and does not run the handler again",
    async (command) => {
      const result = await runStatements(
        "INSERT INTO licences VALUES (1); SET LOCAL standard_conforming_strings = off",
        `SELECT '\\''; ${command} --'`,
      );
      expect(result).toMatchObject({ errors: [], reasons: ["delivery_failed"], rows: [{ n: 1 }] });
    },
  );
});
