import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sampleTask, startSampleSite } from "./site.ts";

const ERRAND = join(import.meta.dir, "../../dist/errand");
const OUT = join(import.meta.dir, "../../dist/demo");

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

const site = startSampleSite();
const dataDir = mkdtempSync(join(tmpdir(), "errand-demo-"));
const server = Bun.spawn(
  [ERRAND, "serve", "--port", "0", "--data-dir", dataDir, "--policy-domain-allowlist", site.url.hostname],
  { env, stderr: "pipe" },
);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => server.kill());

try {
  const url = await urlOf(server.stderr);
  const task = sampleTask(site.url);
  console.error(`==> Errand is at ${url}, and a sample site at ${site.url}`);
  console.error(`==> Sending this task over A2A:\n\n${task.replace(/^/gm, "    ")}\n`);
  rmSync(OUT, { recursive: true, force: true });
  const send = Bun.spawn([ERRAND, "send", url, task, "--out", OUT], { env, stdio: ["ignore", "inherit", "inherit"] });
  process.exitCode = await send.exited;
  if (process.argv.includes("--keep")) {
    console.error(`\n==> The console is at ${url}/ until you press Ctrl-C`);
    await server.exited;
  } else if (process.exitCode === 0) {
    console.error("\n==> Next: scripts/demo --keep to see this in the console, or scripts/start to serve");
  }
} finally {
  server.kill();
  await server.exited;
  await site.stop(true);
  rmSync(dataDir, { recursive: true, force: true });
}
