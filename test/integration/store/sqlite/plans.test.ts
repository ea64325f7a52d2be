import Database from "better-sqlite3";
import { expect, it } from "vitest";
import { LOOKUPS, type LookupName } from "../../../../src/domain/unit-of-work/lookups.js";
import { getLoadSteps } from "../../../../src/store/sqlite/steps.js";
import { createEmptyDatabase } from "../../../support/databases.js";
import { openTestApp } from "../../../support/test-app.js";

it("no lookup scans a table (sqlite)", async () => {
  const { database } = createEmptyDatabase("sqlite");
  await (await openTestApp({ database })).paidonce.stop();
  const db = new Database(database, { readonly: true });
  const scans = (Object.keys(LOOKUPS) as LookupName[]).flatMap((lookup) => {
    const [[, sql, [parameters]]] = getLoadSteps([{ lookup, scope: "scope", values: ["value"] }]);
    const plan = db.prepare(`EXPLAIN QUERY PLAN ${sql}`).all(parameters) as { detail: string }[];
    return plan.filter(({ detail }) => /^SCAN (?!json_each)/.test(detail)).map(({ detail }) => `${lookup}: ${detail}`);
  });
  db.close();
  expect(scans).toEqual([]);
});
