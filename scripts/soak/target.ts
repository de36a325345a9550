import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { startErrand } from "../../test/support/errand.ts";
import { chromiumOf, descendantsOf, type Footprint, footprintOf, startOf } from "./footprint.ts";

export const CALLERS = ["ada", "ben", "cy", "dee"];
export const CONCURRENCY = 8;

const SETTINGS = {
  TOKENS: CALLERS.map((name) => `${name}=token-of-${name}`).join(),
  POLICY_DOMAIN_ALLOWLIST: "127.0.0.1",
  TOOLS: join(import.meta.dir, "tools.ts"),
  CONCURRENCY,
  // Fewer than the clients keep, so that contexts are parked and brought back all the time.
  MAX_LIVE_CONTEXTS: 12,
  SHUTDOWN_GRACE_SECS: 1,
  WALL_CLOCK_SECS: 120,
};

type Server = Awaited<ReturnType<typeof startErrand>>;

/** The server under load, through all its lives in one data folder. */
export class Target {
  /** Both go up as a fault begins and again as it ends, so a client can tell whether one met its work. */
  faults = 0;
  outages = 0;
  readonly #dir: string;
  readonly #doomed = new Map<number, string | undefined>();
  readonly #logs: (() => string)[] = [];
  #server: Promise<Server>;

  constructor(dir: string) {
    this.#dir = dir;
    mkdirSync(join(dir, "tmp"));
    this.#server = this.#start();
  }

  /** Waits out a restart. With a body it is a POST. */
  async fetch(caller: string, path: string, body?: object, init: RequestInit = {}): Promise<Response> {
    return (await this.#server).fetch(path, {
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      ...init,
      headers: { authorization: `Bearer token-of-${caller}`, "content-type": "application/json", ...init.headers },
    });
  }

  async killBrowser(): Promise<boolean> {
    const pid = chromiumOf((await this.#server).pid);
    if (!pid) return false;
    this.#expectEnd([pid, ...descendantsOf(pid)]);
    this.faults++;
    process.kill(pid, "SIGKILL");
    while (startOf(pid)) await Bun.sleep(10);
    // The server hears of it a moment later.
    await Bun.sleep(200);
    this.faults++;
    return true;
  }

  async restart(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    const old = await this.#server;
    this.#expectEnd(descendantsOf(old.pid));
    this.faults++;
    this.outages++;
    this.#server = old.stop(signal).then(() => this.#start());
    await this.#server;
    this.faults++;
    this.outages++;
  }

  /** Processes that should have ended with their server or browser. */
  strays(): number[] {
    return [...this.#doomed].filter(([pid, start]) => start && startOf(pid) === start).map(([pid]) => pid);
  }

  /** Lines that report an error, other than the browser's death, or that are not the logger's at all. */
  complaints(): string[] {
    const lines = this.#logs.flatMap((log) => log().split("\n"));
    return lines.filter(
      (line) => line && !/^\{"level":"(info|warn)"|"Chromium (stopped;|.* did not start: it gave no reason)/.test(line),
    );
  }

  async footprint(): Promise<Footprint> {
    const { pid, dataDir } = await this.#server;
    const downloads = readdirSync(dataDir).filter((name) => name.startsWith("errand-chromium-"));
    return footprintOf(pid, [join(this.#dir, "tmp"), ...downloads.map((name) => join(dataDir, name))]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await (await this.#server).stop();
  }

  #expectEnd(pids: number[]): void {
    for (const pid of pids) this.#doomed.set(pid, startOf(pid));
  }

  async #start(): Promise<Server> {
    const server = await startErrand(SETTINGS, { cwd: this.#dir, env: { TMPDIR: join(this.#dir, "tmp") } });
    this.#logs.push(server.log);
    return server;
  }
}
