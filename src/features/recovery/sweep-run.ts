import type { Source } from "../../config/sources.js";
import type { Command } from "../../domain/unit-of-work/command.js";
import type { AppContext } from "../../engine/context.js";
import type { ProviderApi } from "../../providers/provider.js";
import type { SweepFindings } from "./findings.js";
import type { SweepState } from "./state.js";

/** One sweep in progress. In a dry run, `execute` and `saveState` write nothing. */
export interface SweepRun {
  context: AppContext;
  source: Source;
  api: ProviderApi;
  signal: AbortSignal;
  /** Only scheduled sweeps are limited to `questionsPerHour`. */
  isScheduled: boolean;
  findings: SweepFindings;
  getState(): SweepState;
  execute<Result>(command: Command<Result>): Promise<Result>;
  saveState(changes: SweepState): Promise<void>;
}
