import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { toCsv } from "../support/csv.js";
import { createTempDirectory } from "../support/databases.js";
import { SHOP } from "../support/test-app.js";

test("import, export and reconcile from the command line", { timeout: 60_000 }, () => {
  const cwd = createTempDirectory();
  writeFileSync(join(cwd, "paidonce.yaml"), JSON.stringify({ database: "shop.db", sources: { shop: SHOP } }));
  const runCli = (command, input = "") =>
    spawnSync(process.execPath, [resolve("dist/cli/main.js"), ...command.split(" ")], { cwd, input, encoding: "utf8" });

  writeFileSync(join(cwd, "saldos.csv"), toCsv("Nick;Puntos;Unidad", "ana;1.250;credits", "bo;2.000;credits"));
  const balances = "import balances saldos.csv --columns wallet=Nick --columns balance=Puntos";
  expect(runCli(balances)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^Line 2: .*\nLine 3: .*\n2 rows are refused/),
  });
  expect(runCli(`${balances} --decimal comma`)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Added: 2."),
  });
  expect(runCli("export balances").stdout).toBe("\ufeffwallet,unit,balance\r\nana,credits,1250\r\nbo,credits,2000\r\n");
  expect(runCli("import served nowhere.csv")).toMatchObject({
    status: 2,
    stderr: "Cannot read nowhere.csv (ENOENT).\n",
  });

  const statement = toCsv("id,date,amount,currency", "7,2027-01-31 23:30,5.00,EUR");
  const reconcileStatement = (period) =>
    runCli(`reconcile --statement - --time-zone Europe/Madrid ${period}`, statement);
  expect(reconcileStatement("--to 2027-02-01")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("Only in the statement: 1"),
  });
  expect(reconcileStatement("--from 2027-02-01")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("1 outside period"),
  });
});
