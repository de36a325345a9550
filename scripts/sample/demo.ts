import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { people, startSite } from "../../docs/examples/hr/site.ts";

const ERRAND = process.env.TEST_BINARY ?? join(import.meta.dir, "../../dist/errand");
const ROWS = Bun.file(join(import.meta.dir, "../../docs/examples/hr/people.csv"));

// The user's own model, token or script would change what the demo shows.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(ERRAND|NEVOFLUX)_(?!BROWSER_)/.test(name)),
);

/** Reads the server's log until it says where it listens. */
async function urlOf(log: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  let text = "";
  for await (const chunk of log.pipeThrough(new TextDecoderStream()).values({ preventCancel: true })) {
    text += chunk;
    const line = /^.*"msg":"Errand is listening.*\n/m.exec(text);
    if (line) return JSON.parse(line[0]).urls.http;
  }
  throw new Error(`Errand did not start:\n${text}`);
}

function show(heading: string, text: string): void {
  console.log(`==> ${heading}\n\n${text.trimEnd().replace(/^/gm, "    ")}\n`);
}

async function textOf(url: string, request?: RequestInit): Promise<string> {
  const response = await fetch(url, request);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return text;
}

/** Runs the task for each row, and gives results.csv with the number of rows that succeeded. */
async function runBatch(url: string, task: string): Promise<{ results: string; succeeded: number }> {
  const body = new FormData();
  body.set("task", task);
  body.set("each", ROWS, "people.csv");
  const { id } = JSON.parse(await textOf(`${url}/tasks`, { method: "POST", body }));
  // The stream ends when the task does.
  await textOf(`${url}/tasks/${id}/events`);
  const { rows } = JSON.parse(await textOf(`${url}/tasks/${id}`));
  return { results: await textOf(`${url}/tasks/${id}/artifacts/results.csv`), succeeded: rows.succeeded };
}

const site = startSite(0);
const dataDir = mkdtempSync(join(tmpdir(), "errand-demo-"));
const server = Bun.spawn(
  [ERRAND, "serve", "--port", "0", "--data-dir", dataDir, "--policy-domain-allowlist", site.url.hostname],
  { env, stderr: "pipe" },
);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => server.kill());

try {
  const url = await urlOf(server.stderr);
  const task = `open ${site.url}new, fill Name with {{Name}}, fill Email with {{Email}}, click Save`;
  show("One sentence", task);
  show("and a spreadsheet", await ROWS.text());
  const { results, succeeded } = await runBatch(url, task);
  show("give a result for each row. The site refuses one, with HTTP 200.", results);
  show("The site now holds", people.join("\n"));
  if (succeeded === 0 || succeeded !== people.length) throw new Error("The results do not agree with the site.");
  if (process.argv.includes("--keep")) {
    console.log(`==> The console is at ${url}/ until you press Ctrl-C`);
    await server.exited;
  } else {
    console.log("==> Next: scripts/demo --keep to see this in the console, or scripts/start to serve");
  }
} finally {
  server.kill();
  await server.exited;
  await site.stop(true);
  rmSync(dataDir, { recursive: true, force: true });
}
