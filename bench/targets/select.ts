import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { findPostgres } from "../../scripts/postgres.ts";
import { assertBuildExists, DEFAULT_BUILD } from "../build.ts";
import type { BenchmarkOptions, Scenario } from "../scenarios/scenario.ts";
import { TARGET_DEFINITIONS } from "./index.ts";
import type { Target, TargetDefinition } from "./target.ts";

const BENCH_DIRECTORY = new URL("..", import.meta.url);

const joinNames = (targets: TargetDefinition[]): string => targets.map(({ name }) => name).join(", ");

/** Returns the targets in `only`, or else the scenario's defaults. Each paidonce target appears once for each build. */
export function selectTargets(
  { only, build = [DEFAULT_BUILD] }: BenchmarkOptions,
  isDefaultTarget: Scenario["isDefaultTarget"],
): Target[] {
  const unknownName = only?.find((name) => !TARGET_DEFINITIONS.some((target) => target.name === name));
  if (unknownName !== undefined) {
    throw new Error(`--only: unknown target "${unknownName}". Expected one of: ${joinNames(TARGET_DEFINITIONS)}.`);
  }
  const builds = build.map((directory) => resolve(directory));
  builds.forEach(assertBuildExists);

  let selected = TARGET_DEFINITIONS.filter(only ? ({ name }) => only.includes(name) : isDefaultTarget);
  const onPostgres = selected.filter(({ store }) => store === "postgres");
  if (onPostgres.length > 0 && !findPostgres()) {
    console.log(`Skipped ${joinNames(onPostgres)}: PostgreSQL is not installed.`);
    selected = selected.filter((target) => !onPostgres.includes(target));
  }
  if (selected.length === 0) throw new Error("Every selected target was skipped.");

  if (selected.some(({ kind }) => kind === "queue")) installQueueLibraries();
  return selected.flatMap((definition) => expandBuilds(definition, builds));
}

function expandBuilds(definition: TargetDefinition, builds: string[]): Target[] {
  const { name, label, kind } = definition;
  if (kind !== "paidonce") return [{ ...definition, id: name, build: DEFAULT_BUILD }];
  return builds.map((build, index) => ({
    ...definition,
    build,
    id: name,
    ...(builds.length > 1 && { id: `${name}-${index + 1}`, label: `${label} (${index + 1}: ${build})` }),
  }));
}

function installQueueLibraries(): void {
  if (existsSync(new URL("node_modules/.package-lock.json", BENCH_DIRECTORY))) return;
  console.error("Installing the job queue libraries.");
  execSync("npm ci --no-audit --no-fund", { cwd: BENCH_DIRECTORY, stdio: ["ignore", process.stderr, process.stderr] });
}
