// CPU profiles of a target, trimmed to the timed burst.
import { readFileSync, writeFileSync } from "node:fs";
import type { Profiler, Runtime } from "node:inspector";
import { join, relative } from "node:path";
import type { BurstResult } from "./burst.ts";
import { formatNumber, printTable } from "./report.ts";

type Profile = Required<Profiler.Profile>;

const OUTPUT_DIRECTORY = join(import.meta.dirname, "../profiles");
const MAX_PRINTED_FUNCTIONS = 30;

export const getProfilerFlags = (targetName: string): string[] => [
  "--cpu-prof",
  `--cpu-prof-dir=${OUTPUT_DIRECTORY}`,
  `--cpu-prof-name=${targetName}.cpuprofile`,
];

/** Removes start-up, registration and warm-up from the profile, and prints the functions with the most self time. */
export function reportProfile(targetName: string, { startMs, endMs }: BurstResult, paymentCount: number): void {
  const file = join(OUTPUT_DIRECTORY, `${targetName}.cpuprofile`);
  const profile = trimProfile(JSON.parse(readFileSync(file, "utf8")), startMs * 1000, endMs * 1000);
  writeFileSync(file, JSON.stringify(profile));

  const labels = new Map(profile.nodes.map(({ id, callFrame }) => [id, formatCallFrame(callFrame)]));
  const selfTimesUs = new Map<string, number>();
  for (const [index, nodeId] of profile.samples.entries()) {
    const label = labels.get(nodeId) as string;
    selfTimesUs.set(label, (selfTimesUs.get(label) ?? 0) + (profile.timeDeltas[index] as number));
  }
  const slowest = [...selfTimesUs].sort((a, b) => b[1] - a[1]).slice(0, MAX_PRINTED_FUNCTIONS);
  const rows = slowest.map(([label, selfTimeUs]) => ({
    function: label,
    "µs per payment": formatNumber(selfTimeUs / paymentCount, 1),
    share: formatNumber((100 * selfTimeUs) / (profile.endTime - profile.startTime), 1, "%"),
  }));
  printTable(`Self time of ${targetName} on its main thread (${relative(".", file)})`, rows);
}

function trimProfile(profile: Profile, startTime: number, endTime: number): Profile {
  const trimmed: Profile = { ...profile, startTime, endTime, samples: [], timeDeltas: [] };
  let time = profile.startTime;
  for (const [index, delta] of profile.timeDeltas.entries()) {
    time += delta;
    if (time < startTime || time > endTime) continue;
    trimmed.samples.push(profile.samples[index] as number);
    trimmed.timeDeltas.push(delta);
  }
  return trimmed;
}

function formatCallFrame({ functionName, url, lineNumber }: Runtime.CallFrame): string {
  const location = url && ` ${url.replace(/^.*\/(node_modules|dist|bench)\//, "")}:${lineNumber + 1}`;
  return (functionName || "(anonymous)") + location;
}
