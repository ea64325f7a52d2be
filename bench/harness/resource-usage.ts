// CPU and memory usage of other processes, from Linux's /proc. On other systems the values are NaN, printed as "-".
import { existsSync, readdirSync, readFileSync } from "node:fs";

const HAS_PROC = existsSync("/proc/self/stat");
const MICROSECONDS_PER_TICK = 10_000;

export interface MemoryUsage {
  rssMb: number;
  peakRssMb: number;
}

function readProcessStat(pid: string): { pid?: number; parentPid?: number; ticks: number } {
  try {
    const text = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
    // utime, stime, cutime and cstime.
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    return { pid: Number(pid), parentPid: Number(fields[1]), ticks };
  } catch {
    return { ticks: 0 }; // The process exited after /proc was listed, so its parent's cutime and cstime include it.
  }
}

/** Returns the cumulative CPU time of each process in `pids`, including its children (PostgreSQL's backends). */
export function readCpuMicroseconds(pids: Record<string, number | undefined>): Record<string, number> {
  const entries = HAS_PROC ? readdirSync("/proc").filter((entry) => /^\d+$/.test(entry)) : [];
  const stats = entries.map(readProcessStat);
  const sumTicks = (pid: number | undefined): number =>
    stats.filter((stat) => stat.pid === pid || stat.parentPid === pid).reduce((sum, stat) => sum + stat.ticks, 0);
  const running = Object.entries(pids).filter(([, pid]) => pid);
  return Object.fromEntries(
    running.map(([name, pid]) => [name, HAS_PROC ? sumTicks(pid) * MICROSECONDS_PER_TICK : NaN]),
  );
}

export const readMemoryUsage = (pid: number | undefined): MemoryUsage =>
  parseMemoryUsage(HAS_PROC ? readFileSync(`/proc/${pid}/status`, "utf8") : "");

/** Parses the current and the peak resident set size from the text of /proc/PID/status. */
export function parseMemoryUsage(status: string): MemoryUsage {
  const parseField = (name: string): number => Number(new RegExp(`${name}:\\s*(\\d+) kB`).exec(status)?.[1]) / 1024;
  return { rssMb: parseField("VmRSS"), peakRssMb: parseField("VmHWM") };
}
