// Measures learning and repair: each job in a user's own words runs for many values, and again after the site has changed.
import { parse as parseCsv } from "csv-parse/sync";
import { startErrand, type Task } from "./errand.ts";
import { type Input, PORT, type Script } from "./job.ts";
import { withAddress } from "./jobs.ts";
import { startRelay } from "./relay.ts";

const ROWS = 20;

export interface Repeat {
  name: string;
  /** A template. `APP` stands for the application's address. */
  task: string;
  /** Makes the data that row `n` needs, and gives its values. */
  row(n: number, changed: boolean): Input;
  /** The facts that the row must add and remove, and what its answer must hold. Nothing, if it must not succeed. */
  expected(row: Input): { adds?: string[]; removes?: string[]; answer?: string } | undefined;
  /** How the site's HTML changes. */
  change?(html: string): string;
  /** It is also run once from a CSV file of this many rows, with no saved flow. */
  spreadsheet?: number;
}

export interface Repeats {
  /** All that the jobs can change, as one string for each record. */
  facts(): string[];
  jobs: Repeat[];
}

export const renamed = (from: string, to: string) => (html: string) =>
  html.replaceAll(`value="${from}"`, `value="${to}"`);

/** The browser enforces it, since the application knows nothing of it. */
export const withRequiredField = (before: string) => (html: string) =>
  html
    .replaceAll(" novalidate", "")
    .replace(before, `<p><label>Reference <input name="reference" required></label></p>${before}`);

/** Serves the application, with its HTML changed. */
function startChangingProxy(): { url: string; change?: Repeat["change"] } {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request): Promise<Response> {
      const { pathname, search } = new URL(request.url);
      const headers = new Headers(request.headers);
      headers.delete("accept-encoding");
      headers.delete("if-none-match");
      const init = {
        method: request.method,
        headers,
        body: request.body && (await request.bytes()),
        redirect: "manual" as const,
      };
      const response = await fetch(`http://127.0.0.1:${PORT}${pathname}${search}`, init);
      for (const name of ["content-length", "content-encoding"]) response.headers.delete(name);
      const isPage = response.headers.get("content-type")?.includes("html");
      return new Response(
        isPage && proxy.change ? proxy.change(await response.text()) : await response.bytes(),
        response,
      );
    },
  });
  const proxy: ReturnType<typeof startChangingProxy> = { url: server.url.origin };
  return proxy;
}

/** Prints a line for each run, and throws if there was a wrong write or an untrue result. */
export async function runRepeats({ facts, jobs: all }: Repeats, { app, command, dir, args }: Script): Promise<void> {
  const [socket, only = ""] = args;
  if (!socket) throw new Error("Give the path of the player's socket, and optionally a part of the jobs' names.");
  const jobs = all.filter(({ name }) => name.includes(only));
  const proxy = startChangingProxy();
  const relay = startRelay(socket);
  const model = {
    MODEL: "openai-compatible/player",
    MODEL_BASE_URL: relay.url,
    MODEL_TIMEOUT_SECS: "280",
    WALL_CLOCK_SECS: "1800",
  };
  const errand = await startErrand(command, `${dir}/errand`, model);
  const login = app.login && withAddress(proxy.url, app.login);
  let [numbered, faults] = [0, 0];

  async function run(job: Repeat, label: string, count: number, flow?: string): Promise<void> {
    const rows = Array.from({ length: count }, () => job.row(++numbered, proxy.change !== undefined));
    const expected = rows.map(job.expected);
    const [before, callsBefore] = [new Set(facts()), relay.calls];
    const csv = [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)].map((cells) => cells.join(",")).join("\n");
    const files = [{ name: "rows.csv", base64: Buffer.from(csv).toString("base64") }];
    const task = await errand.run({
      task: job.task.replaceAll("APP", proxy.url),
      each: "rows.csv",
      files,
      flow,
      login,
    });
    const file = await errand.fetch(`/tasks/${task.id}/artifacts/results.csv`);
    const reports: Task[] = file.ok ? parseCsv(await file.text(), { columns: true, bom: true }) : [];
    const after = new Set(facts());
    const meant = new Set(expected.flatMap((it) => [...(it?.adds ?? []), ...(it?.removes ?? [])]));
    const wrong = [...after.symmetricDifference(before).difference(meant)];
    const problems = expected.flatMap((it, at) => {
      const { status, output = "", error } = reports[at] ?? task;
      const { adds = [], removes = [], answer = "" } = it ?? {};
      const isDone = it && adds.every((fact) => after.has(fact)) && !removes.some((fact) => after.has(fact));
      const isRight = it ? isDone && status === "succeeded" && output.includes(answer) : status === "failed";
      return isRight ? [] : `${JSON.stringify(rows[at])}: ${status}: ${(error || output).slice(0, 400)}`;
    });
    faults += wrong.length + problems.length;
    const figures = `${relay.calls - callsBefore} model calls, ${count - problems.length} of ${count} right, ${wrong.length} wrong writes`;
    const lines = [...wrong, ...problems.slice(0, 3), ...((task as { warnings?: string[] }).warnings ?? [])];
    console.log([`  ${job.name}, ${label}: ${figures}`, ...lines].join("\n      "));
  }

  for (const [at, job] of jobs.entries()) {
    proxy.change = undefined;
    if (job.spreadsheet) await run(job, "a spreadsheet", job.spreadsheet);
    await run(job, "first run", 1, `job${at}`);
    await run(job, "repeats", ROWS - 1, `job${at}`);
    proxy.change = job.change ?? String;
    await run(job, "first run after the change", 1, `job${at}`);
    await run(job, "repeats after the change", ROWS - 1, `job${at}`);
    await errand.fetch(`/flows/job${at}`).then(async (flow) => Bun.write(`${dir}/job${at}.json`, await flow.text()));
    await errand.fetch(`/flows/job${at}`, { method: "DELETE" });
  }
  await relay.end();
  if (faults > 0) throw new Error(`${faults} writes or results were wrong.`);
}
