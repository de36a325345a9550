#!/usr/bin/env bun
import { printError } from "./cli/terminal.ts";
import { messageOf } from "./core/error.ts";

try {
  const [, , name, ...rest] = process.argv;
  // An agent runs this one for every click, so it does not wait for the other commands to load.
  if (name === "browser") process.exit(await (await import("./cli/browser.ts")).browser(rest));
  const { commandLine, withImpliedCommand } = await import("./cli/commands.ts");
  const args = withImpliedCommand(process.argv.slice(2));
  await commandLine(args).parseAsync(args, { from: "user" });
} catch (error) {
  printError(messageOf(error));
  process.exitCode = 1;
}
// A timer that the operator's tools left running must not keep a finished command alive.
process.stdout.end(() => process.exit());
