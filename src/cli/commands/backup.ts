import { resolve } from "node:path";
import type { Command } from "commander";
import { backUpDatabase } from "../../api/database.js";
import { readDatabaseSettings } from "../config.js";
import { addConfigOption, type Flags } from "../flags.js";
import { printLines } from "../output.js";

export function defineCommand(command: Command): void {
  addConfigOption(command).argument("<file>").action(runBackup);
}

async function runBackup(file: string, flags: Flags): Promise<void> {
  await backUpDatabase(await readDatabaseSettings(flags), resolve(file));
  printLines(`Wrote ${file}. It is marked as a copy, so restoring it will not repeat deliveries unchecked.`);
}
