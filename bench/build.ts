// Loads the public entry points of the build under test: a paidonce directory that has dist/ and its own dependencies.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export type { Delivery, Options, PaidOnce, SourceOptions } from "../dist/index.js";
export type { MadeUpPayment } from "../dist/testing/index.js";

export const DEFAULT_BUILD = join(import.meta.dirname, "..");

const readManifest = (build: string) => JSON.parse(readFileSync(join(build, "package.json"), "utf8"));
const importEntryPoint = (build: string, subpath: string) =>
  import(pathToFileURL(join(build, readManifest(build).exports[subpath].default)).href);

export const loadLibrary = (build: string): Promise<typeof import("../dist/index.js")> => importEntryPoint(build, ".");

export const loadTesting = (build: string): Promise<typeof import("../dist/testing/index.js")> =>
  importEntryPoint(build, "./testing");

export const getCliPath = (build: string): string => join(build, readManifest(build).bin.paidonce);

export function assertBuildExists(build: string): void {
  if (!existsSync(join(build, "package.json")) || readManifest(build).name !== "paidonce") {
    throw new Error(`--build ${build}: expected a directory with the package.json of paidonce.`);
  }
  if (!existsSync(getCliPath(build))) {
    throw new Error(`--build ${build}: ${getCliPath(build)} does not exist. Run \`npm run build\` in that directory.`);
  }
}
