#!/usr/bin/env bun
import { commandLine, withImpliedCommand } from "./cli/commands.ts";
import { printError } from "./cli/terminal.ts";
import { messageOf } from "./core/error.ts";

try {
  await commandLine().parseAsync(withImpliedCommand(process.argv.slice(2)), { from: "user" });
} catch (error) {
  printError(messageOf(error));
  process.exitCode = 1;
}
// A timer that the operator's tools left running must not keep a finished command alive.
process.stdout.end(() => process.exit());
