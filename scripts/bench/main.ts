import { Argument, Command, InvalidArgumentError } from "commander";
import { machine } from "./machine.ts";
import { race } from "./race.ts";
import { detailsTable, markdownTable, type Result, summaryTable } from "./report.ts";
import { LOAD_ROWS, ROWS } from "./rows/index.ts";
import type { Row } from "./rows/row.ts";
import { interrupt, interrupted, type Options } from "./scene.ts";
import { DEFAULT_ARTICLE, Site } from "./site.ts";
import { PROBES } from "./wide/index.ts";

/** It keeps a plain run under ten minutes. */
const ROW_MS = 35_000;

function number(text: string): number {
  if (Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError("It must be a number, 0 or more.");
}

function choose<T extends { id: string }>(all: T[], ids?: string): T[] {
  const known = all.map(({ id }) => id).join(", ");
  const find = (id: string): T =>
    all.find((each) => each.id === id) ?? program.error(`There is no row "${id}". The rows are: ${known}`);
  return ids?.split(",").map(find) ?? all;
}

async function compare(rows: Row[], options: Options, site: Site): Promise<string> {
  const results: Result[] = [];
  for (const row of options.rows ? choose([...ROWS, ...LOAD_ROWS], options.rows) : rows) {
    console.error(`==> ${row.title}`);
    await using stack = new AsyncDisposableStack();
    const entrants = await row.enter({ options, site, stack });
    const { rounds = row.rounds, warmUps = row.warmUps, think: thinkMs } = options;
    const budgetMs = options.rounds === undefined && ROWS.includes(row) ? ROW_MS : undefined;
    const standings = await race(entrants, { rounds, warmUps, thinkMs, budgetMs });
    for (const { name, ours, faults } of standings.filter(({ faults }) => faults.length > 0)) {
      console.error(`${name}: ${faults[0]}`);
      if (ours) process.exitCode = 1;
    }
    results.push({ row, standings });
    console.error(summaryTable(results).split("\n").at(-1));
  }
  return `${summaryTable(results)}\n\n${detailsTable(results)}`;
}

async function goWide(options: Options, site: Site): Promise<string> {
  const lines: string[][] = [];
  const add = (work: string, figure: string): void => {
    console.error(`${work}: ${figure}`);
    lines.push([work, figure]);
  };
  for (const { id, run } of choose(PROBES, options.rows)) {
    await using stack = new AsyncDisposableStack();
    try {
      for await (const [work, figure] of run({ options, site, stack })) {
        add(work, figure);
        interrupted.throwIfAborted();
      }
    } catch (error) {
      interrupted.throwIfAborted();
      add(id, `**wrong**: ${error}`);
      process.exitCode = 1;
    }
  }
  return markdownTable(["Work", "Errand"], lines);
}

const program: Command = new Command("scripts/bench/run")
  .addArgument(new Argument("[mode]").choices(["peers", "load", "wide"]).default("peers"))
  .option("--rows <ids>", "only these rows, separated by commas")
  .option("--rounds <n>", "measured rounds, in place of each row's own number", number)
  .option("--warm-ups <n>", "the same for the rounds before those", number)
  .option("--alone", "leave out the peers")
  .option("--think <ms>", "the pause before every round", number, 300)
  .option("--scale <factor>", "multiplies the sizes of inputs and loads", number, 1)
  .option("--article <file>", "a saved page for the article row", DEFAULT_ARTICLE)
  .addHelpText("after", `\nRows: ${ROWS.map(({ id }) => id).join(", ")}`)
  .addHelpText("after", `Rows of load: ${LOAD_ROWS.map(({ id }) => id).join(", ")}`)
  .addHelpText("after", `Rows of wide: ${PROBES.map(({ id }) => id).join(", ")}`)
  .parse();

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, interrupt);

const options = program.opts<Options>();
const heading = await machine(options);
await using site = new Site();
const [mode] = program.processedArgs;
const running = mode === "wide" ? goWide(options, site) : compare(mode === "load" ? LOAD_ROWS : ROWS, options, site);
const tables = await running.catch((error) => (interrupted.aborted ? process.exit(130) : Promise.reject(error)));
console.log(`${heading}\n\n${tables}`);
