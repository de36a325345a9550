import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const ROOT = join(import.meta.dir, "../..");

/** scripts/test names the compiled binary; a bare `bun test` runs the source, to save the build. */
export const ERRAND = process.env.TEST_BINARY ? [process.env.TEST_BINARY] : [process.execPath, `${ROOT}/src/main.ts`];

/** A new folder holding these files. The run's whole temporary folder is removed at its end. */
export function tempDir(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), "t-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** `settings` are variables without their ERRAND_ prefix. Of our own, only the choice of browser gets through. */
export function spawnErrand(
  args,
  { settings = {}, env = {}, cwd = tempDir(), stdin = "ignore", wrapper = [], command = ERRAND } = {},
) {
  const variables = Object.entries(settings).map(([name, value]) => [`ERRAND_${name}`, String(value)]);
  const { PATH, ERRAND_BROWSER_BIN, ERRAND_BROWSER_NO_SANDBOX } = process.env;
  return Bun.spawn([...wrapper, ...command, ...args], {
    cwd,
    env: {
      PATH,
      ERRAND_BROWSER_BIN,
      ERRAND_BROWSER_NO_SANDBOX,
      TMPDIR: tmpdir(),
      HOME: cwd,
      ...Object.fromEntries(variables),
      ...env,
    },
    stdin,
    stdout: "pipe",
    stderr: "pipe",
  });
}

/** Runs a command to its end. */
export async function runErrand(args, options = {}) {
  const child = spawnErrand(args, options);
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { stdout, stderr, code };
}

/** Starts `errand serve` on a free port, in a new folder that holds `files`. Pages on 127.0.0.1 are allowed. */
export async function startErrand(
  settings = {},
  { files = {}, args = ["serve"], env = {}, cwd = tempDir(files), wrapper, command } = {},
) {
  const all = {
    HTTP_ADDR: "127.0.0.1:0",
    DATA_DIR: join(cwd, "data"),
    POLICY_DOMAIN_ALLOWLIST: "127.0.0.1,localhost",
    SHUTDOWN_GRACE_SECS: 0,
    ...settings,
  };
  const child = spawnErrand(args, { settings: all, env, cwd, wrapper, command });
  const started = Promise.withResolvers();
  let log = "";
  (async () => {
    for await (const chunk of child.stderr.pipeThrough(new TextDecoderStream())) {
      log += chunk;
      const line = /^.*"msg":"Errand is listening.*\n/m.exec(log);
      if (line) started.resolve(JSON.parse(line[0]).urls);
    }
    started.reject(new Error(`Errand exited before it listened:\n${log}`));
  })();
  const urls = await started.promise;
  const token = all.A2A_TOKEN ? { authorization: `Bearer ${all.A2A_TOKEN}` } : {};
  const request = (path, init = {}) => fetch(urls.http + path, { ...init, headers: { ...token, ...init.headers } });
  const stop = async (signal = "SIGTERM") => {
    child.kill(signal);
    return await child.exited;
  };
  return {
    url: urls.http,
    /** By API: http, a2a, openai, anthropic, mcp, grpc. */
    urls,
    cwd,
    dataDir: all.DATA_DIR,
    pid: child.pid,
    log: () => log,
    fetch: request,
    post: (path, body, headers = {}) =>
      request(path, {
        method: "POST",
        body: JSON.stringify(body),
        headers: { "content-type": "application/json", ...headers },
      }),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
