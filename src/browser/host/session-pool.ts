import type { Browser, SessionState } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { BrowserContext } from "./browser-context.ts";
import { ChromiumManager } from "./chromium-manager.ts";
import type { HostDeps } from "./deps.ts";
import { ChromiumSession } from "./session.ts";
import type { Pool } from "./session-context.ts";

/** Making a context takes more CPU than loading a small page, so it waits for a gap this long between turns. */
const QUIET_MS = 15;
/** A turn that calls no tool for this long is waiting on a model, and leaves the CPU free. */
const THINKING_MS = 100;
/** So does a tool that takes this long, which is waiting on a site. */
const LONG_TOOL_MS = 1000;

/** All sessions' share of Chromium: which of them hold pages, and what the parked ones may keep. */
export class SessionPool implements Browser, Pool {
  readonly #manager: ChromiumManager;
  /** The one idle longest first. */
  readonly #live = new Set<ChromiumSession>();
  readonly #parkedBytes = new Map<ChromiumSession, number>();
  readonly #timers: Timer[];
  #parkedTotal = 0;
  #releasedAt = 0;
  #spareTimer?: Timer;

  constructor(readonly deps: HostDeps) {
    this.#manager = new ChromiumManager(deps);
    this.#timers = [
      setInterval(() => this.#recycle(), deps.tuning.checkEveryMs).unref(),
      setInterval(() => this.#closeSpinning(), deps.tuning.spinCheckEveryMs).unref(),
    ];
  }

  session(initial: () => Promise<SessionState | undefined>): ChromiumSession {
    return new ChromiumSession(this, async () => (await initial()) ?? (await this.#manager.ownLogins()));
  }

  stats(): { live: number; parked: number; launches: number } {
    return { live: this.#live.size, parked: this.#parkedBytes.size, launches: this.#manager.launches };
  }

  problem(): string | undefined {
    return this.#manager.problem();
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    clearTimeout(this.#spareTimer);
    await this.#manager.close();
  }

  async acquire(session: ChromiumSession): Promise<BrowserContext> {
    const { maxLiveContexts, concurrency } = this.deps.settings;
    const most = 2 * maxLiveContexts + concurrency;
    if (this.#live.size >= most) this.#makeRoom();
    if (this.#live.size >= most) {
      const why = `${this.#live.size} contexts hold pages that are in use (see ERRAND_MAX_LIVE_CONTEXTS); try again later.`;
      throw new ErrandError("busy", why, { retryAfterSecs: 5 });
    }
    this.release(session);
    this.#live.add(session);
    this.#parkSurplus();
    return await this.#manager.take();
  }

  release(session: ChromiumSession): void {
    if (this.#live.delete(session)) this.#releasedAt = Date.now();
    this.#parkedTotal -= this.#parkedBytes.get(session) ?? 0;
    this.#parkedBytes.delete(session);
  }

  /** Counts what a session keeps without pages. Past the limit the largest gives way, so none can crowd out the rest. */
  parked(session: ChromiumSession, bytes: number): void {
    this.release(session);
    this.#parkedBytes.set(session, bytes);
    this.#parkedTotal += bytes;
    if (this.#parkedTotal <= this.deps.tuning.parkedBytes) return;
    const [largest] = this.#parkedBytes.entries().reduce((most, next) => (next[1] > most[1] ? next : most));
    this.release(largest);
    largest.evictState();
  }

  toolActive(): void {
    this.#addSparesIn(LONG_TOOL_MS);
  }

  toolEnded(): void {
    this.#addSparesIn(THINKING_MS);
  }

  turnEnded(session: ChromiumSession): void {
    if (this.#live.delete(session)) this.#live.add(session);
    this.#parkSurplus();
    // After the reply has gone out.
    setImmediate(() => void this.#manager.addSpare(1));
    this.#addSparesIn(QUIET_MS);
  }

  #addSparesIn(ms: number): void {
    clearTimeout(this.#spareTimer);
    const timer = setTimeout(async () => {
      this.#manager.warmUp();
      const made = await this.#manager.addSpare(this.deps.tuning.spareContexts);
      if (made && this.#spareTimer === timer) this.#addSparesIn(0);
    }, ms).unref();
    this.#spareTimer = timer;
  }

  /** Those that wait for an answer do not count, or one caller's open questions would park every other caller's pages. */
  #parkSurplus(): void {
    const { maxLiveContexts } = this.deps.settings;
    if (this.#live.size <= maxLiveContexts) return;
    const counted = [...this.#live].filter(({ waitsFor }) => waitsFor === undefined);
    for (const session of this.#idle().slice(0, Math.max(0, counted.length - maxLiveContexts))) session.park();
  }

  /** In the order that they are parked. */
  #idle(): ChromiumSession[] {
    const idle = [...this.#live].filter(({ idleMs }) => idleMs !== undefined);
    return idle.sort((a, b) => Number(b.config.unnamed) - Number(a.config.unnamed));
  }

  /** A task that waits for an answer holds no slot in the queue, so only this bounds the pages that such tasks keep. */
  #makeRoom(): void {
    const waiting = [...this.#live].filter(({ waitsFor }) => waitsFor !== undefined);
    const [[oldest] = []] = [...Map.groupBy(waiting, ({ waitsFor }) => waitsFor).values()].sort(
      (a, b) => b.length - a.length,
    );
    const [idle] = this.#idle();
    (idle?.config.unnamed ? idle : (oldest ?? idle))?.park();
  }

  #closeSpinning(): void {
    for (const { context, idleMs } of this.#live) if (idleMs !== undefined) context?.tabs.closeHung();
  }

  #recycle(): void {
    const idle = this.#live.size === 0 && Date.now() - this.#releasedAt >= this.deps.tuning.idleMs;
    if (this.#manager.recycle(idle)) this.#addSparesIn(0);
    const draining = this.#live.values().filter(({ context, idleMs = -1 }) => {
      return context && this.#manager.isRetired(context.chromium) && idleMs >= this.deps.tuning.drainAfterIdleMs;
    });
    for (const session of draining) session.park();
  }
}
