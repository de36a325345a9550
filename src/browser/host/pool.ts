import type { Browser, SessionState } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { Context } from "./context.ts";
import type { HostDeps } from "./deps.ts";
import { Session } from "./session.ts";
import { Supply } from "./supply.ts";

/** Making a context takes more CPU than loading a small page, so it waits for a gap this long between turns. */
const QUIET_MS = 15;
/** A turn that lasts this long is waiting on a site or a model, and leaves the CPU free. */
const LONG_TURN_MS = 1000;

/** All sessions' share of Chromium: which of them hold pages, and what the parked ones may keep. */
export class Pool implements Browser {
  readonly deps: HostDeps;
  readonly #supply: Supply;
  /** The one idle longest first. */
  readonly #live = new Set<Session>();
  readonly #parkedBytes = new Map<Session, number>();
  readonly #upkeep: Timer[];
  #parkedTotal = 0;
  #releasedAt = 0;
  #restocking?: Timer;

  constructor(deps: HostDeps) {
    this.deps = deps;
    this.#supply = new Supply(deps);
    this.#upkeep = [
      setInterval(() => this.#recycle(), deps.tuning.checkEveryMs).unref(),
      setInterval(() => this.#closeSpinning(), deps.tuning.spinCheckEveryMs).unref(),
    ];
  }

  session(initial: () => Promise<SessionState | undefined>): Session {
    return new Session(this, initial);
  }

  stats(): { live: number; parked: number; launches: number } {
    return { live: this.#live.size, parked: this.#parkedBytes.size, launches: this.#supply.launches };
  }

  problem(): string | undefined {
    return this.#supply.problem();
  }

  async close(): Promise<void> {
    for (const timer of this.#upkeep) clearInterval(timer);
    clearTimeout(this.#restocking);
    await this.#supply.close();
  }

  /** A new context for this session, which counts as live from now on. */
  async admit(session: Session): Promise<Context> {
    const { maxLiveContexts, concurrency } = this.deps.settings;
    // Tasks that wait for an answer keep their pages and hold no slot in the queue, so nothing else bounds them.
    if (this.#live.size >= 2 * maxLiveContexts + concurrency) {
      const why = `${this.#live.size} contexts hold pages that are in use (see ERRAND_MAX_LIVE_CONTEXTS); try again later.`;
      throw new ErrandError("busy", why, { retryAfterSecs: 5 });
    }
    this.release(session);
    this.#live.add(session);
    this.#parkSurplus();
    return await this.#supply.take();
  }

  release(session: Session): void {
    if (this.#live.delete(session)) this.#releasedAt = Date.now();
    this.#parkedTotal -= this.#parkedBytes.get(session) ?? 0;
    this.#parkedBytes.delete(session);
  }

  /** Counts what a session keeps without pages. Past the limit the largest gives way, so none can crowd out the rest. */
  parked(session: Session, bytes: number): void {
    this.release(session);
    this.#parkedBytes.set(session, bytes);
    this.#parkedTotal += bytes;
    if (this.#parkedTotal <= this.deps.tuning.parkedBytes) return;
    const [largest] = this.#parkedBytes.entries().reduce((most, next) => (next[1] > most[1] ? next : most));
    this.release(largest);
    largest.shed();
  }

  /** A turn is using the browser. */
  working(): void {
    this.#restockIn(LONG_TURN_MS);
  }

  rested(session: Session): void {
    if (this.#live.delete(session)) this.#live.add(session);
    this.#parkSurplus();
    // After the reply has gone out.
    setImmediate(() => void this.#supply.restock(1));
    this.#restockIn(QUIET_MS);
  }

  #restockIn(ms: number): void {
    clearTimeout(this.#restocking);
    const timer = setTimeout(async () => {
      this.#supply.warmUp();
      const made = await this.#supply.restock(this.deps.tuning.spareContexts);
      if (made && this.#restocking === timer) this.#restockIn(0);
    }, ms).unref();
    this.#restocking = timer;
  }

  #parkSurplus(): void {
    for (const session of this.#live) {
      if (this.#live.size <= this.deps.settings.maxLiveContexts) return;
      if (session.idleMs !== undefined) session.park();
    }
  }

  #closeSpinning(): void {
    for (const { context, idleMs } of this.#live) if (idleMs !== undefined) context?.tabs.closeHung();
  }

  #recycle(): void {
    const atRest = this.#live.size === 0 && Date.now() - this.#releasedAt >= this.deps.tuning.restMs;
    if (this.#supply.recycle(atRest)) this.#restockIn(0);
    const draining = this.#live.values().filter(({ context, idleMs = -1 }) => {
      return context && this.#supply.isRetired(context.chromium) && idleMs >= this.deps.tuning.drainAfterIdleMs;
    });
    for (const session of draining) session.park();
  }
}
