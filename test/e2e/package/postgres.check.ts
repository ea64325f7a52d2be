import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { createProject, startTestPostgres } from "./project.js";
import { expectAppToWork } from "./user-app.js";

test("an app on PostgreSQL needs no native module, and loads neither the CLI nor the console", async () => {
  const project = createProject("test/e2e/package/app");
  await project.run(["npm", "install", "--omit=optional", inject("tarball"), "@types/node@26"]);
  const installedFiles = readdirSync(join(project.directory, "node_modules"), { recursive: true, encoding: "utf8" });
  expect(installedFiles.filter((file) => /better-sqlite3|\.node$/.test(file))).toEqual([]);

  const loadedUrls = await expectAppToWork(project, await startTestPostgres());
  expect(loadedUrls).toContainEqual(expect.stringContaining("/paidonce/dist/store/postgres/"));
  const forbiddenPattern = /\/paidonce\/dist\/(cli|console|store\/sqlite)\/|\/node_modules\/(commander|hono|yaml)\//;
  expect(loadedUrls.filter((url) => forbiddenPattern.test(url))).toEqual([]);
});
