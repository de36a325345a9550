import type { SessionState } from "../../core/browser.ts";
import { ErrandError, messageOf, toErrandError } from "../../core/error.ts";
import { coversHost } from "../../core/policy.ts";
import { logUnlessGone } from "../cdp-errors.ts";
import { limitsOf } from "./attach.ts";
import type { BrowserContext } from "./browser-context.ts";
import { Chromium } from "./chromium.ts";
import { readCookies } from "./cookies.ts";
import type { HostDeps } from "./deps.ts";
import type { ChromiumProcess } from "./launch.ts";
import { nextChromium } from "./prelaunch.ts";
import { whyUnsandboxed } from "./switches.ts";
import { removeStaleDirs } from "./temp-dirs.ts";
import { startWatchdog } from "./watchdog.ts";

const RELAUNCH_AFTER_FAILURE_MS = 5000;

/** Keeps a Chromium running, and unused contexts ready in it. */
export class ChromiumManager {
  launches = 0;
  readonly #onError: (error: unknown) => undefined;
  readonly #processes = new Set<ChromiumProcess>();
  /** Being recycled: each ends with its last context. */
  readonly #retired = new Set<Chromium>();
  #starting?: Promise<Chromium>;
  #running?: Chromium;
  #spares: Promise<BrowserContext>[] = [];
  readonly #warm = new WeakSet<Promise<BrowserContext>>();
  #making = 0;
  #failure?: { message: string; at: number };
  #closed = false;

  constructor(private readonly deps: HostDeps) {
    this.#onError = logUnlessGone(deps.log);
    // Through that port, a page could list the person's tabs and close them.
    const devToolsPort = Number(URL.parse(deps.settings.browserUrl ?? "")?.port);
    if (devToolsPort) deps.egress.addOwnPort(devToolsPort);
    void this.addSpare(1);
    this.warmUp();
    const unsandboxed = !deps.settings.browserUrl && whyUnsandboxed(deps.settings);
    if (unsandboxed) deps.log.warn(`Chromium runs without its sandbox: ${unsandboxed}`);
    removeStaleDirs(deps.settings.dataDir).catch((err) => deps.log.warn({ err }, "Old Chromium folders remain"));
  }

  /** A context that nobody has used. */
  async take(): Promise<BrowserContext> {
    for (let tries = this.#spares.length + 3; ; tries--) {
      try {
        const context = await (this.#spares.shift() ?? this.#make());
        if (context.chromium.process.alive) return context;
        throw new Error("it stopped");
      } catch (error) {
        // Even a failed start gets another try, since Chromium may have been killed as it started.
        if (tries > 1) continue;
        if (error instanceof ErrandError) throw error;
        throw new ErrandError("unavailable", `Chromium could not open a page: ${messageOf(error)}`, { cause: error });
      }
    }
  }

  /** Starts making one more spare if there are fewer than this. Settles when it is made; true if it was. */
  async addSpare(wanted: number): Promise<boolean> {
    if (this.#closed || this.#spares.length >= wanted) return false;
    // Each spare would be an empty window on someone's screen.
    const { browserUrl, browserHeaded } = this.deps.settings;
    if (browserUrl || browserHeaded)
      return await this.#chromium().then(
        () => false,
        () => false,
      );
    const spare = this.#make();
    this.#spares.push(spare);
    const context = await spare.catch(this.#onError);
    if (!context) this.#spares = this.#spares.filter((other) => other !== spare);
    return context !== undefined;
  }

  /** Spends idle CPU on the spares, so that their first page comes sooner. */
  warmUp(): void {
    for (const spare of this.#spares) {
      if (this.#warm.has(spare)) continue;
      this.#warm.add(spare);
      spare.then(({ tabs }) => this.#spares.includes(spare) && tabs.current?.warmUp(), this.#onError);
    }
  }

  /** An attached browser's own cookies for the hosts that the operator has named, as a new context's state. */
  async ownLogins(): Promise<SessionState | undefined> {
    const { browserUrl, browserLogins: hosts } = this.deps.settings;
    if (!browserUrl || hosts.length === 0) return undefined;
    const cookies = (await readCookies((await this.#chromium()).connection)).filter(
      ({ domain }) =>
        coversHost(hosts, domain.replace(/^\./, "")) ||
        (domain.startsWith(".") && hosts.some((host) => host.endsWith(domain))),
    );
    return { storage: { cookies, origins: [] }, tabs: [] };
  }

  isRetired(chromium: Chromium): boolean {
    return this.#retired.has(chromium);
  }

  /** Replaces a Chromium that has served long enough, and ends those that nobody uses any more. True if it replaced one. */
  recycle(idle: boolean): boolean {
    // A context that is being made belongs to its Chromium before it is listed there.
    if (this.#making === 0) {
      for (const old of this.#retired) if (old.contexts.size === 0) void old.process.kill();
    }
    const chromium = this.#running;
    const { recycleAfterContexts, recycleIdleAfterContexts, recycleAfterMs } = this.deps.tuning;
    const most = idle ? Math.min(recycleIdleAfterContexts, recycleAfterContexts) : recycleAfterContexts;
    if (!chromium || (chromium.contextsMade < most && Date.now() - chromium.startedAt < recycleAfterMs)) return false;
    this.deps.log.info({ contexts: chromium.contextsMade }, "Recycling Chromium");
    this.#retired.add(chromium);
    this.#forgetRunning();
    return true;
  }

  problem(): string | undefined {
    // A server that is not ready gets no task, so no task would find out that Chromium was fixed.
    if (this.#failure && Date.now() - this.#failure.at > RELAUNCH_AFTER_FAILURE_MS) void this.addSpare(1);
    return this.#failure?.message;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#processes.values().map((process) => process.kill()));
  }

  async #make(): Promise<BrowserContext> {
    if (this.#closed) throw new ErrandError("unavailable", "Errand is shutting down.");
    this.#making++;
    try {
      const [chromium, { BrowserContext }] = await Promise.all([this.#chromium(), import("./browser-context.ts")]);
      chromium.contextsMade++;
      return await BrowserContext.create(chromium, this.deps);
    } finally {
      this.#making--;
    }
  }

  #chromium(): Promise<Chromium> {
    this.#starting ??= this.#start().catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    return this.#starting;
  }

  async #start(): Promise<Chromium> {
    const { settings, tuning, log } = this.deps;
    try {
      const process = nextChromium(settings);
      this.launches++;
      this.#processes.add(process);
      void process.gone.then(() => this.#processes.delete(process));
      const { connection, version } = await process.ready;
      const chromium = new Chromium(process, connection, version, this.#onError);
      log.debug({ path: process.path, version, chromiumPid: process.pid }, "Chromium started");
      if (process.attached) log.warn(`Using ${version} at ${process.path}. ${limitsOf(process.attached)}`);
      startWatchdog(chromium, tuning, log);
      void process.closed.then(() => this.#ended(chromium));
      this.#failure = undefined;
      this.#running = chromium;
      return chromium;
    } catch (error) {
      const failure = toErrandError(error, "failed");
      if (!this.#closed && failure.message !== this.#failure?.message) log.error(failure.message);
      this.#failure = { message: failure.message, at: Date.now() };
      throw failure;
    }
  }

  #ended(chromium: Chromium): void {
    this.#retired.delete(chromium);
    if (chromium !== this.#running) return;
    const what = chromium.process.attached ? "The connection to the browser dropped" : "Chromium stopped";
    if (!this.#closed) this.deps.log.error(`${what}; the next task starts another`);
    this.#forgetRunning();
  }

  #forgetRunning(): void {
    this.#running = this.#starting = undefined;
    for (const spare of this.#spares.splice(0)) spare.then((context) => context.close(), this.#onError);
  }
}
