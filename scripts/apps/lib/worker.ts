// Starts one application and Errand, and runs the application's jobs. `main.ts` starts this inside the namespaces.
import { join } from "node:path";
import { describeAudits, faultsIn, readAudits } from "../audit/report.ts";
import { startChromium } from "./chromium.ts";
import { startErrand } from "./errand.ts";
import { type App, DIR, PORT, type Script } from "./job.ts";
import { type Result, runJob } from "./jobs.ts";
import { errandCommand, type Options, SUITE } from "./options.ts";
import { startProxy } from "./proxy.ts";
import { describe } from "./report.ts";
import { serve } from "./serve.ts";

const options: Options & { name: string; dir: string; canIsolate: boolean } = JSON.parse(process.argv[2] ?? "");
const { name, dir, only, verbose = false } = options;
for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => process.exit(130));

async function startApp(url: string): Promise<void> {
  const script = Bun.spawn([join(SUITE, name, "app.sh"), "start", String(PORT), DIR], {
    env: { ...process.env, URL: url },
    stdio: ["ignore", "inherit", "inherit"],
    detached: true,
  });
  process.on("exit", () => Bun.spawnSync(["bash", "-c", `kill -KILL -- -${script.pid}`]));
  if ((await script.exited) !== 0) process.exit(1);
}

const app: App = (await import(join(SUITE, name, "jobs.ts"))).default;
const isChosen = (job: string): boolean => only?.some((text) => job.toLowerCase().includes(text.toLowerCase())) ?? true;
const jobs = app.jobs.filter((job) => isChosen(job.name));
const results: Result[] = [];

if (jobs.length > 0 || options.serve) {
  const proxy = await startProxy(options.canIsolate ? 8000 : 0, PORT, options.latency);
  await startApp(proxy.url);
  if (options.serve) await serve(app, proxy.url, dir);
  if (options.script) {
    const [script, ...args] = options.script;
    const { default: run } = await import(join(SUITE, name, `${script}.ts`));
    await run({ app, dir, command: errandCommand(options), args } satisfies Script);
    await Bun.write(join(dir, "results.json"), "[]");
    process.exit(0);
  }
  const settings = options.attach ? { BROWSER_URL: await startChromium(join(dir, "chromium")) } : {};
  const session = { app, proxy, errand: await startErrand(errandCommand(options), join(dir, "errand"), settings) };
  for (const job of jobs) {
    for await (const result of runJob(session, { concurrency: options.concurrency, ...job })) {
      results.push(result);
      if (verbose || result.verdict !== "right") console.log(describe(result, verbose));
    }
  }
}
await Bun.write(join(dir, "results.json"), JSON.stringify(results));
const audits = await readAudits(join(dir, "errand"));
if (options.audit) console.log(describeAudits(audits));
process.exit(faultsIn(audits).length > 0 ? 1 : 0);
