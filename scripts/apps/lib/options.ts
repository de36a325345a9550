import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";

export const SUITE = join(import.meta.dir, "..");
export const ROOT = join(SUITE, "../..");

export const ALL_APPS = readdirSync(SUITE)
  .filter((name) => name !== "lib" && existsSync(join(SUITE, name, "app.sh")))
  .sort();

export interface Options {
  apps: string[];
  only?: string[];
  latency: number;
  source?: boolean;
  audit?: boolean;
  attach?: boolean;
  serve?: boolean;
  concurrency?: number;
  script?: string[];
  verbose?: boolean;
  keep?: boolean;
  json?: string;
}

export function parseOptions(): Options {
  const command = new Command("scripts/apps/run")
    .description("Runs jobs on real applications, and checks what Errand reports against their data.")
    .argument("[app...]", `${ALL_APPS.join(", ")}; all if none is named`)
    .option("--only <text>", "Only jobs with this in their name; may be repeated", (text, all: string[] = []) => [
      ...all,
      text,
    ])
    .option("--latency <ms>", "Delay all that the browser sends", Number, 0)
    .option("--source", "Run src/main.ts, in place of TEST_BINARY or dist/errand")
    .option("--audit", "Also compare the controls of every page with what Chromium says of them; runs the source")
    .option("--attach", "Start a full Chromium, and have Errand attach to it")
    .option("--serve", "Start one application and keep it up, to try things by hand")
    .option("--concurrency <rows>", "Run every batch this many rows at once, with the login option", Number)
    .option("--script <name...>", "In place of the jobs, run this script of the application's folder, with arguments")
    .option("--verbose", "Print every result, with its answer or error")
    .option("--keep", "Keep each application's folder, with its logs and Errand's traces")
    .option("--json <file>", "Also save every result there")
    .parse();
  const options = { ...command.opts(), apps: command.args.length > 0 ? command.args : ALL_APPS } as Options;
  const unknown = options.apps.find((name) => !ALL_APPS.includes(name));
  if (unknown) command.error(`There is no application "${unknown}". There are: ${ALL_APPS.join(", ")}.`);
  if (options.serve && options.apps.length !== 1) command.error("--serve takes one application.");
  if (options.script && options.apps.length !== 1) command.error("--script takes one application.");
  if (!(options.latency >= 0)) command.error("--latency takes a number of milliseconds.");
  return options;
}

export function errandCommand({ source, audit }: Options): string[] {
  if (audit) return [process.execPath, join(SUITE, "audit/errand.ts")];
  return source
    ? [process.execPath, join(ROOT, "src/main.ts")]
    : [process.env.TEST_BINARY || join(ROOT, "dist/errand")];
}
