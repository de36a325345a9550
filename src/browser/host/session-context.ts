import type { SessionState } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { BrowserContext } from "./browser-context.ts";
import type { HostDeps } from "./deps.ts";
import type { SavedSession } from "./saved-session.ts";
import type { ChromiumSession } from "./session.ts";
import { EMPTY_STATE, restore } from "./state.ts";

/** What a session needs of the pool that shares Chromium out. */
export interface Pool {
  readonly deps: HostDeps;
  /** A new browser context for this session, which counts as live from now on. */
  acquire(session: ChromiumSession): Promise<BrowserContext>;
  release(session: ChromiumSession): void;
  parked(session: ChromiumSession, bytes: number): void;
  toolActive(): void;
  toolEnded(): void;
  turnEnded(session: ChromiumSession): void;
}

/** A session's context in Chromium: opens it from the saved state when it is needed, and freezes, parks or closes it. */
export class SessionContext {
  current?: BrowserContext;
  used = false;
  hasLogin = false;
  #freezeTimer?: Timer;
  #opening?: Promise<BrowserContext>;
  #parking?: Promise<void>;
  #closed = false;

  constructor(
    private readonly session: ChromiumSession,
    private readonly pool: Pool,
    private readonly initial: () => Promise<SessionState | undefined>,
    readonly saved: SavedSession,
  ) {}

  async export(): Promise<SessionState> {
    await Promise.allSettled([this.#parking, this.#opening]);
    const context = this.current;
    if (!context) return this.saved.state ?? (await this.initial()) ?? EMPTY_STATE;
    await this.saved.interrupt();
    return await this.saved.export(context).finally(() => this.freezeLater());
  }

  adopt(state: SessionState): void {
    this.used = true;
    void this.saved.interrupt();
    void this.#detach()?.close();
    this.#storeParked(state);
    this.#parking = this.#parking?.then(() => this.#storeParked(state));
  }

  async close(): Promise<void> {
    this.#closed = true;
    void this.saved.interrupt();
    await this.#detach()?.close();
  }

  /** Closes the pages, and keeps what is needed to bring them back. */
  park(options: { fingerprints: boolean }): void {
    const context = this.current;
    if (!context) return;
    const state = this.saved.park(context, options);
    this.#detach();
    this.#parking = state.then((parked) => {
      void context.close();
      this.#storeParked(parked);
    });
  }

  evict(): void {
    const state = this.saved.evict();
    if (state.storage.cookies.length + state.tabs.length > 0) this.#storeParked(state);
  }

  /** Falls back to the saved state, after the pages have gone without warning. */
  lost(): void {
    this.#detach();
    this.#storeParked(this.saved.afterLoss());
  }

  cancelFreeze(): void {
    clearTimeout(this.#freezeTimer);
  }

  freezeLater(): void {
    clearTimeout(this.#freezeTimer);
    if (!this.session.config.unnamed || !this.current) return;
    const freeze = (): void => void (this.session.idleMs !== undefined && this.current?.setup.setFrozen(true));
    this.#freezeTimer = setTimeout(freeze, this.pool.deps.tuning.freezeAfterMs).unref();
  }

  async ensureOpen(): Promise<BrowserContext> {
    this.used = true;
    this.#opening ??= this.#open();
    const context = await this.#opening;
    if (this.session.writes.mode !== "allow") await context.holdWrites();
    await Promise.all([context.setup.setFrozen(false), this.saved.interrupt()]);
    return context;
  }

  async #open(): Promise<BrowserContext> {
    let context: BrowserContext | undefined;
    try {
      await this.#parking;
      if (!this.saved.state) {
        this.saved.state = (await this.initial()) ?? EMPTY_STATE;
        const { cookies, origins } = this.saved.state.storage;
        this.hasLogin ||= cookies.length + origins.length > 0;
      }
      context = await this.pool.acquire(this.session);
      context.session = this.session;
      this.bind(context);
      await this.session.config.applyOptions(context, this.pool.deps.settings);
      for (const loss of await restore(context, this.saved.state)) this.session.tell(loss);
      if (this.#closed) throw new ErrandError("canceled", "The context was closed.");
      if (!context.chromium.process.alive) throw new ErrandError("unavailable", "Chromium stopped. Try again.");
      this.current = context;
      // The turn may have changed meanwhile.
      this.bind(context);
      this.session.switched();
      return context;
    } catch (error) {
      this.#detach();
      void context?.close();
      throw error;
    }
  }

  bind(context: BrowserContext): void {
    void this.session.config.applyAccess(context);
    context.downloads.deliverTo(this.session.turn?.workspace);
  }

  #detach(): BrowserContext | undefined {
    const context = this.current;
    this.current = this.#opening = undefined;
    clearTimeout(this.#freezeTimer);
    this.pool.release(this.session);
    this.session.switched();
    return context;
  }

  #storeParked(state: SessionState): void {
    this.saved.state = state;
    if (!this.#closed) this.pool.parked(this.session, JSON.stringify(state).length);
  }
}
