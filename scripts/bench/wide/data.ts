import { encodeTable } from "../../../src/files/rows.ts";
import { calls, finish, startProvider } from "../../../test/runners/provider.ts";
import { startSite } from "../../../test/support/site.ts";
import { COLUMNS, records } from "../../../test/table/apps/data.js";
import { gridRoutes } from "../../../test/table/grids.ts";
import { descendantsOf, proc } from "../../soak/footprint.ts";
import { figure, timed } from "../measure.ts";
import { type Scene, scaled, scratchDir } from "../scene.ts";
import { Server } from "../server.ts";
import { ms, type Probe, tenthAndWhole, warmServer, withPeaks } from "./probe.ts";

const ROWS_A_PAGE = 25;
const CLOCK_TICK_MS = 10;

const rowsOf = (count: number): string[][] => records(count).map((record) => Object.values(record).map(String));
const csvOf = (count: number): string => `${[COLUMNS, ...rowsOf(count)].join("\n")}\n`;

function mustEqual(what: string, got: unknown, wanted: unknown): void {
  if (!Bun.deepEquals(got, wanted)) throw new Error(`${what} differ: ${JSON.stringify(got)?.slice(0, 300)}`);
}

function siteFor({ stack }: Scene, routes: object): string {
  const site = startSite(routes);
  stack.defer(site.stop);
  return site.url;
}

/** Of the server and its Chromium. Unlike the wall clock, it holds on a busy machine. */
function cpuMs(pid: number): number {
  const ticks = [pid, ...descendantsOf(pid)].flatMap((each) =>
    proc(each, "stat")
      .replace(/^.*\) /, "")
      .split(" ")
      .slice(11, 15),
  );
  return ticks.reduce((sum, count) => sum + Number(count), 0) * CLOCK_TICK_MS;
}

/** Runs a task to its end, with its time, CPU and memory. */
async function measureTask(server: Server, request: object) {
  let id = "";
  const figures = await withPeaks(server.pid, async () => {
    const before = cpuMs(server.pid);
    const [took, task] = await timed(async () =>
      server.ending((await (await server.fetch("/tasks", request)).json()).id),
    );
    if (task.status !== "succeeded") throw new Error(`The task ended as ${task.status}: ${task.error}`);
    id = task.id;
    return `${ms(took)}, CPU ${ms(cpuMs(server.pid) - before)}`;
  });
  const artifact = async (name: string): Promise<string> =>
    (await server.fetch(`/tasks/${id}/artifacts/${name}`)).text();
  return { figures, artifact, task: await (await server.fetch(`/tasks/${id}`)).json() };
}

export const virtualGrid: Probe = {
  id: "grid",
  async *run(scene) {
    const server = await warmServer(scene);
    const url = siteFor(scene, await gridRoutes(["ag-grid", "tabulator"]));
    for (const [path, name] of Object.entries({ "ag-grid": "AG Grid", tabulator: "Tabulator" })) {
      for (const count of tenthAndWhole(scaled(scene, 10_000))) {
        // In a context that stays, so that its renderer's CPU time can still be read.
        const request = { task: `open ${url}/${path}?rows=${count}, save the table as rows.csv`, context_id: path };
        const { figures, artifact } = await measureTask(server, request);
        mustEqual("The rows", await artifact("rows.csv"), csvOf(count));
        yield [`${name}, ${figure(count)} rows of ${COLUMNS.length} columns, to a file`, figures];
      }
    }
  },
};

export const fileRows: Probe = {
  id: "file",
  async *run(scene) {
    const code = "const rows = await ctx.call('files.rows', { path: task }); return [rows.length, rows.at(-1)]";
    const script = `${scratchDir(scene.stack)}/count-rows.ts`;
    await Bun.write(script, `export default async (task, ctx) => { ${code} };`);
    for (const name of ["rows.csv", "rows.xlsx"]) {
      for (const count of tenthAndWhole(scaled(scene, 100_000))) {
        const server = await Server.start(scene.stack, { HEADLESS_SCRIPT: script });
        const rows = rowsOf(count);
        const bytes = await encodeTable(name, { columns: COLUMNS, rows }, new AbortController().signal);
        const { figures, task } = await measureTask(server, {
          task: name,
          files: [{ name, base64: bytes.toBase64() }],
        });
        mustEqual("The rows", [task.output[0], Object.values(task.output[1])], [count, rows.at(-1)]);
        yield [
          `${name.slice(5).toUpperCase()}, ${figure(count)} rows of ${COLUMNS.length} columns, sent and read`,
          figures,
        ];
      }
    }
  },
};

/** A server whose model gives these replies. */
async function withModel({ stack }: Scene, ...replies: object[]): Promise<Server> {
  const provider = await startProvider();
  stack.defer(provider.stop);
  provider.script(...replies);
  return await Server.start(stack, provider.settings("compatible"));
}

const usageOf = ({ model_calls, input_tokens }: Record<string, number>): string =>
  `${model_calls} model calls, ${figure(input_tokens ?? 0)} input tokens`;

export const bulkTable: Probe = {
  id: "bulk-table",
  async *run(scene) {
    const pages = Math.max(2, scaled(scene, 24));
    const rows = rowsOf(pages * ROWS_A_PAGE);
    const pageAt = ({ url }: Request): string => {
      const page = Number(new URL(url).searchParams.get("page") ?? 1);
      const body = rows
        .slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE)
        .map((cells) => `<tr><td>${cells.join("<td>")}`);
      const next = page < pages ? `<a href="?page=${page + 1}">Next</a>` : "";
      return `<table><tr><th>${COLUMNS.join("<th>")}${body.join("")}</table>${next}`;
    };
    const server = await withModel(
      scene,
      calls(["browser_table", { next: "Next", save: "rows.csv" }]),
      finish("Saved"),
    );
    const { figures, artifact, task } = await measureTask(server, {
      task: `Save all of ${siteFor(scene, { "/": pageAt })} as CSV`,
    });
    mustEqual("The rows", await artifact("rows.csv"), csvOf(rows.length));
    yield [`${rows.length} rows on ${pages} pages, to a file`, `${usageOf(task.usage)}; ${figures}`];
  },
};

export const bulkForms: Probe = {
  id: "bulk-forms",
  async *run(scene) {
    const count = Math.max(2, scaled(scene, 60));
    const received: string[][] = [];
    const url = siteFor(scene, {
      "/": "<form method=post action=/add><label>Name <input name=name></label><label>Zip <input name=zip></label><button>Save</button>",
      async "/add"(request: Request) {
        received.push([...new URLSearchParams(await request.text()).values()]);
        return "<p>Saved";
      },
    });
    const code = `const failed = [];
      for (const row of await files.rows({ path: "people.csv" })) {
        await browser.open({ url: "${url}" });
        await browser.fill({ target: "Name", value: row.Name });
        await browser.fill({ target: "Zip", value: row.Zip });
        if (!(await browser.click({ target: "Save" })).text.includes("Saved")) failed.push(row.Name);
      }
      return failed;`;
    const server = await withModel(scene, calls(["errand_run", { code }]), finish("Entered"));
    const files = [{ name: "people.csv", base64: btoa(csvOf(count)) }];
    const { figures, task } = await measureTask(server, { task: `Enter each person at ${url}`, files });
    mustEqual(
      "The forms",
      received,
      records(count).map(({ Name, Zip }) => [Name, Zip]),
    );
    yield [`${count} forms from a file`, `${usageOf(task.usage)}; ${figures}`];
  },
};
