import { rmSync } from "node:fs";
import type { Socket } from "node:net";
import type { Connection } from "puppeteer-core";
import { ErrandError, messageOf } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import { attach } from "./attach.ts";
import { trustAuthorities } from "./authorities.ts";
import { findChromium } from "./find.ts";
import { chromiumEnvironment, chromiumSwitches, type LaunchSettings } from "./switches.ts";
import { makeTempDirs, startReaper } from "./temp-dirs.ts";

export type { Connection };

export interface ChromiumProcess {
  readonly path: string;
  readonly pid?: number;
  /** Errand did not start it. A `remote` one reaches neither the proxies on this machine's loopback nor its files. */
  readonly attached?: { remote: boolean };
  readonly downloadDir: string;
  /** Settles once Chromium answers. */
  readonly ready: Promise<{ connection: Connection; version: string }>;
  /** Settles as soon as it is known to be ending, before any command fails for that reason. */
  readonly closed: Promise<void>;
  readonly alive: boolean;
  /** Settles once it has ended, for any reason, and left nothing behind. */
  readonly gone: Promise<void>;
  kill(): Promise<void>;
}

const START_TIMEOUT_MS = 60_000;
const KEPT_STDERR_CHARS = 4096;

/** The browser that the settings name. */
export function launchOrAttach(settings: LaunchSettings): ChromiumProcess {
  return settings.browserUrl ? attach(settings.browserUrl, settings.dataDir) : launch(settings);
}

/** Starts Chromium at once, so that it boots while the rest of Errand loads. Given a URL, it shows a window. */
export function launch(settings: LaunchSettings, windowAt?: string): ChromiumProcess {
  const path = findChromium(settings.browserBin, windowAt !== undefined || settings.browserHeaded);
  const dirs = makeTempDirs(settings.dataDir);
  let child: Bun.Subprocess<"ignore", "ignore", "pipe">;
  try {
    if (settings.browserCa) trustAuthorities(settings.browserCa, dirs.tempDir);
    child = Bun.spawn([path, ...chromiumSwitches(settings, dirs.profileDir, windowAt)], {
      env: chromiumEnvironment(dirs.tempDir, Boolean(settings.browserCa)),
      stdio: ["ignore", "ignore", "pipe", "socket-fd", "socket-fd"],
      // Its own process group: Ctrl-C must reach Errand alone, and one signal must reach all of Chromium.
      detached: true,
    });
  } catch (error) {
    rmSync(dirs.tempDir, { recursive: true });
    throw error instanceof ErrandError ? error : startFailure(path, messageOf(error));
  }
  const reap = startReaper(child.pid, dirs);
  const stderr = lastOutput(child.stderr);
  // A wrapper script may outlive the browser that it started, so a closed pipe ends it too.
  const connected = connect(child.stdio[3] as number, child.stdio[4] as number, () => void kill());
  const closed = Promise.withResolvers<void>();
  const gone = closed.promise.then(async () => {
    (await connected).dispose();
    await Promise.all([reap(), child.exited]);
  });
  let alive = true;
  const kill = (): Promise<void> => {
    alive = false;
    closed.resolve();
    child.kill("SIGKILL");
    return gone;
  };
  void child.exited.then(kill);
  const ready = connected.then(async (connection) => {
    try {
      const { product } = await connection.send("Browser.getVersion", undefined, { timeout: START_TIMEOUT_MS });
      return { connection, version: product };
    } catch {
      await kill();
      throw startFailure(path, (await within(1000, stderr)) ?? "");
    }
  });
  return {
    path,
    pid: child.pid,
    downloadDir: dirs.downloadDir,
    ready,
    closed: closed.promise,
    get alive() {
      return alive;
    },
    gone,
    kill,
  };
}

async function connect(writeFd: number, readFd: number, closed: () => void): Promise<Connection> {
  const [cdp, net] = await Promise.all([import("../puppeteer-internals.ts"), import("node:net")]);
  const open = (fd: number): Socket =>
    net
      .connect({ fd } as never)
      .on("error", closed)
      .on("close", closed);
  const silent = (): undefined => undefined;
  const output = open(writeFd);
  const transport = new (class extends cdp.PipeTransport {
    // Commands that are sent together go in one write, and wake Chromium once.
    override send(message: string): void {
      output.cork();
      queueMicrotask(() => output.uncork());
      super.send(message);
    }
  })(output, open(readFd), silent);
  return new cdp.Connection("", transport, 0, undefined, false, undefined, silent) as unknown as Connection;
}

async function lastOutput(stream: ReadableStream<Uint8Array>): Promise<string> {
  let text = "";
  for await (const chunk of stream) text = (text + Buffer.from(chunk)).slice(-KEPT_STDERR_CHARS);
  return text;
}

function startFailure(path: string, output: string): ErrandError {
  const lines = output.split("\n").filter((line) => line.trim() && !/dbus|^#\d|^\s/.test(line));
  const relevant = lines.find((line) => /FATAL|sandbox|error while loading|Missing X/i.test(line)) ?? lines.at(-1);
  const reason = relevant?.replace(/^\[.*?\] /, "").slice(0, 200) ?? "it gave no reason";
  const fix = /sandbox|namespace/i.test(reason)
    ? "Its sandbox needs unprivileged user namespaces or the chromium-sandbox package; " +
      "where neither can be had, set ERRAND_BROWSER_NO_SANDBOX=1."
    : "Check that it runs by itself, or set ERRAND_BROWSER_BIN to another.";
  return new ErrandError("failed", `Chromium (${path}) did not start: ${reason.replace(/\.$/, "")}. ${fix}`);
}
