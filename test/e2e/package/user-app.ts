import { join } from "node:path";
import { expect, inject } from "vitest";
import type { Project } from "./project.js";

export const getToolPath = (name: string) => join(inject("source"), "node_modules/.bin", name);

/** Compiles and runs test/e2e/package/app, and returns the modules that it loaded. */
export async function expectAppToWork(project: Project, database: string) {
  await project.run([getToolPath("tsc")]);
  expect(JSON.parse(await project.run(["node", "--import=./trace.js", "app.js", database]))).toEqual({
    status: "fulfilled",
    delivered: ["ord-1 19.90"],
    invalidField: "amount",
  });
  return project.read("loaded.txt").split("\n");
}
