#!/usr/bin/env node
import { CommanderError } from "commander";
import { PaidOnceError } from "../util/errors.js";
import { printError } from "./output.js";
import { runCommand } from "./program.js";

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exitCode = 1;
});

try {
  await runCommand(process.argv.slice(2));
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    printError(error);
    process.exitCode = error instanceof PaidOnceError && ["invalid", "bad_config"].includes(error.code) ? 2 : 1;
  }
}
