#!/usr/bin/env bun
import { commandLine, withImpliedCommand } from "./cli/commands.ts";
import { printError } from "./cli/terminal.ts";
import { messageOf } from "./core/error.ts";

try {
  const args = withImpliedCommand(process.argv.slice(2));
  await commandLine(args).parseAsync(args, { from: "user" });
} catch (error) {
  printError(messageOf(error));
  process.exitCode = 1;
}
// A timer that the operator's tools left running must not keep a finished command alive.
process.stdout.end(() => process.exit());
