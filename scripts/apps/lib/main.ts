// Installs each application, and runs `worker.ts` for it in namespaces of its own.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Result } from "./jobs.ts";
import { errandCommand, parseOptions, SUITE } from "./options.ts";
import { passes, printTotals } from "./report.ts";
import { writeEntrance } from "./serve.ts";

const options = parseOptions();
const isRoot = process.getuid?.() === 0;

/** Only loopback, and a process namespace, whose end takes every server with it. */
const ISOLATE = [
  ...["unshare", ...(isRoot ? [] : ["--user", "--map-root-user"])],
  ...["--net", "--pid", "--mount-proc", "--kill-child"],
  ...["sh", "-c", 'ip link set lo up && "$@"', "sh"],
];
const canIsolate = Bun.which("unshare") !== null && Bun.spawnSync([...ISOLATE, "true"]).success;
if (!canIsolate) console.error("No network namespace can be made here. Errand may still reach only 127.0.0.1.");

let child: Bun.Subprocess | undefined;
let interrupted = false;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => {
    interrupted = true;
    // `unshare` ignores gentler signals.
    child?.kill(canIsolate ? "SIGKILL" : "SIGTERM");
  });
}

async function run(command: string[], env: Record<string, string> = {}): Promise<boolean> {
  child = Bun.spawn(command, { stdio: ["ignore", "inherit", "inherit"], env: { ...process.env, ...env } });
  return (await child.exited) === 0;
}

/** Three in a row, since an application may use the two after its own. */
function freePorts(): number {
  for (;;) {
    const first = 20000 + Math.floor(Math.random() * 10000);
    try {
      for (const port of [first, first + 1, first + 2])
        Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } }).stop();
      return first;
    } catch {}
  }
}

/** Gives nothing if the application could not be installed, started or signed in to. */
async function runApp(name: string): Promise<Result[] | undefined> {
  if (!(await run([join(SUITE, name, "app.sh"), "install"]))) return undefined;
  const dir = mkdtempSync(join(tmpdir(), `${name}-`));
  // Some servers drop to a user of their own.
  chmodSync(dir, 0o711);
  mkdirSync(join(dir, "app"));
  const env = { APP_DIR: join(dir, "app"), APP_PORT: String(canIsolate ? 8001 : freePorts()) };
  const worker = [
    process.execPath,
    join(import.meta.dir, "worker.ts"),
    JSON.stringify({ ...options, name, dir, canIsolate }),
  ];
  try {
    const finished = run(canIsolate ? [...ISOLATE, ...worker] : worker, { ...env, SUITE_PID: String(process.pid) });
    if (options.serve) writeEntrance(dir, canIsolate ? child?.pid : undefined, isRoot);
    return (await finished) ? await Bun.file(join(dir, "results.json")).json() : undefined;
  } finally {
    if (options.keep) console.log(`  Kept ${dir}`);
    else rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
  }
}

const [binary = ""] = errandCommand(options);
if (!options.serve && !existsSync(binary) && !process.env.TEST_BINARY) await run([process.execPath, "run", "build"]);

const byApp: Record<string, Result[]> = {};
const unfinished: string[] = [];
for (const name of options.apps) {
  console.log(name);
  const results = await runApp(name);
  if (interrupted) process.exit(130);
  if (results) byApp[name] = results;
  else unfinished.push(name);
}
if (options.script) process.exit(unfinished.length);
printTotals(byApp);
if (options.json) await Bun.write(options.json, JSON.stringify(byApp, null, 2));
if (unfinished.length > 0) console.log(`Could not be run: ${unfinished.join(", ")}`);
process.exit(unfinished.length === 0 && passes(Object.values(byApp).flat()) ? 0 : 1);
