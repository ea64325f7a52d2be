import type { Store } from "../harness/database.ts";
import type { Target, TargetDefinition } from "../targets/target.ts";

/** The command line options, which run.ts describes. */
export interface BenchmarkOptions {
  only?: string[];
  build?: string[];
  payments: number;
  warmUp: number;
  runs: number;
  total: number;
  operations: number;
  backlog: number;
  drainSeconds: number;
  stored: number;
  cacheDirectory?: string;
  statistics: boolean;
  json?: string;
  profile?: boolean;
}

export interface Scenario {
  description: string;
  /** Whether `target` is measured when `--only` is absent. */
  isDefaultTarget(target: TargetDefinition): boolean;
  /** Prints the results, and returns them for `--json`. */
  run(targets: Target[], options: BenchmarkOptions): Promise<object>;
}

export type LibraryTarget = Target & { store: Store };

export const isLibraryTarget = ({ kind, overHttp }: TargetDefinition): boolean => kind === "paidonce" && !overHttp;

export function assertLibraryTargets(targets: Target[]): asserts targets is LibraryTarget[] {
  const unsupported = targets.find((target) => !isLibraryTarget(target));
  if (unsupported) throw new Error(`--only is ${unsupported.name}. Expected library-sqlite or library-postgres.`);
}
