import type { Command } from "commander";
import { addConfigOption, type Flags, formatCommandLine } from "../flags.js";
import { printLines } from "../output.js";
import { DEFAULT_PROVIDER, writeStarterConfig } from "../starter-config.js";

export function defineCommand(command: Command): void {
  addConfigOption(command).option("--provider <name>", "the first source's provider", DEFAULT_PROVIDER).action(runInit);
}

function runInit(flags: Flags & { provider: string }): void {
  writeStarterConfig(flags.config, flags.provider);
  printLines(`Next: ${formatCommandLine(flags, "serve")}`);
}
