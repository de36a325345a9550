import { readFileSync } from "node:fs";
import pino from "pino";
import { createBrowser } from "../../src/browser/index.ts";
import { Egress } from "../../src/net/egress.ts";
import { policyOf, withDefaults } from "../../src/read-settings.ts";
import { DiskWorkspace } from "../../src/store/disk-workspace.ts";
import { tempDir } from "../support/errand.ts";
import { callTool } from "../support/tools.ts";

/** Calls tools in a new context of a running server. Gives the reply's text and files; a failure throws. */
export function newContext(errand) {
  const contextId = crypto.randomUUID();
  const call = async (tool, args = {}) => {
    const parts = await callTool(errand, tool, args, { contextId, messageId: crypto.randomUUID() });
    if (parts[0].data?.error) throw new Error(parts[0].data.error);
    const files = parts.slice(1).map((part) => ({ ...part, bytes: part.raw && Buffer.from(part.raw, "base64") }));
    return { text: parts[0].text, files };
  };
  return Object.assign(call, { text: async (tool, args) => (await call(tool, args)).text });
}

/** Runs a task of the task API to its end. */
export async function runTask(errand, request, headers = {}) {
  const { id } = await (await errand.post("/tasks", request, headers)).json();
  await (await errand.fetch(`/tasks/${id}/events`, { headers })).text();
  return await (await errand.fetch(`/tasks/${id}`, { headers })).json();
}

/** The browser alone, in this process, for tests that need other limits than a server's. */
export function startBrowser(given = {}, tuning = {}) {
  const settings = withDefaults({ dataDir: tempDir(), policyDomainAllowlist: ["127.0.0.1", "localhost"], ...given });
  const policy = policyOf(settings);
  const browser = createBrowser({ settings, policy, egress: new Egress({}), log: pino({ enabled: false }) }, tuning);
  return Object.assign(browser, {
    newSession: (state) => browser.session(async () => state),
    async turn(session, work, signal = new AbortController().signal) {
      const workspace = new DiskWorkspace("test", "turn", tempDir(), settings.maxWorkspaceBytes);
      const { reloaded } = session.begin({ policy, workspace, signal });
      const open = async (url) => (await session.currentTab()).open(url, signal);
      const run = async (code) => {
        const params = { expression: code, returnByValue: true, awaitPromise: true, userGesture: true };
        return (await (await session.currentTab()).cdp.send("Runtime.evaluate", params)).result.value;
      };
      try {
        return await work({ open, run, reloaded, workspace });
      } finally {
        await session.end();
      }
    },
    [Symbol.asyncDispose]: () => browser.close(),
  });
}

/** Every running process below this one. */
export function descendantsOf(root) {
  const rows = Bun.spawnSync(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="]).stdout.toString().trim().split("\n");
  const all = rows
    .map((row) => /^\s*(\d+)\s+(\d+)\s(.*)/.exec(row))
    .map(([, pid, parent, args]) => ({ pid: +pid, parent: +parent, args }));
  const below = (pid) => all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(root);
}

/** The main process of a server's Chromium: below any wrapper script, and with no type. */
export function chromiumOf(errand) {
  return descendantsOf(errand.pid).findLast(({ args }) => args.includes("--user-data-dir") && !args.includes("--type="))
    .pid;
}

/** A process that nobody has reaped yet does not count. */
export function isRunning(pid) {
  return /^[^Z]/.test(
    Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
      .stdout.toString()
      .trim(),
  );
}

export function peakMemoryOf(pid) {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024;
}

/** Logs in whoever `?user=` names, by cookie, and greets them. */
export const LOGIN_ROUTES = {
  "/login": ({ url }) => {
    const cookie = `user=${new URL(url).searchParams.get("user")}; HttpOnly`;
    return new Response(null, { status: 302, headers: { location: "/me", "set-cookie": cookie } });
  },
  "/me": ({ headers }) =>
    `<title>Me</title><p>Hello ${/user=(\w+)/.exec(headers.get("cookie"))?.[1] ?? "stranger"}</p>`,
};
