import { untilAborted } from "../../core/abort.ts";
import type {
  BrowserSession,
  BrowserTurn,
  CaptureOptions,
  PageCapture,
  ScreenCommand,
  ScreenFrame,
  SessionState,
} from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { PageEvent } from "../../core/page.ts";
import type { NetworkPolicy } from "../../core/policy.ts";
import { logUnlessGone } from "../cdp-errors.ts";
import { captureForTrace } from "../read/trace-capture.ts";
import type { TabOwner } from "../tab/owner.ts";
import type { Tab } from "../tab/tab.ts";
import type { BrowserContext, BrowserContextOwner } from "./browser-context.ts";
import type { HostDeps } from "./deps.ts";
import { LiveView } from "./live-view.ts";
import { Notices } from "./notices.ts";
import { capture, checkpoint, EMPTY_STATE, restore } from "./state.ts";

/** What a session needs of the pool that shares Chromium out. */
export interface Pool {
  readonly deps: HostDeps;
  /** A new browser context for this session, which counts as live from now on. */
  acquire(session: ChromiumSession): Promise<BrowserContext>;
  release(session: ChromiumSession): void;
  parked(session: ChromiumSession, bytes: number): void;
  turnActive(): void;
  turnEnded(session: ChromiumSession): void;
}

/** One context's browser through all its turns: with pages, parked, or lost in a crash and brought back. */
export class ChromiumSession implements BrowserSession, TabOwner, BrowserContextOwner {
  readonly refs = { next: 1 };
  readonly notices = new Notices();
  used = false;
  /** Settles when the tool that is using the current tab is done with it. */
  tabLock: Promise<unknown> = Promise.resolve();
  /** While it holds pages. */
  context?: BrowserContext;
  readonly #pool: Pool;
  readonly #initial: () => Promise<SessionState | undefined>;
  readonly #liveView = new LiveView({
    onError: (error) => this.#onError(error),
    tabs: () => this.context?.tabs,
    open: () => this.#usableTab(),
  });
  readonly #onError: (error: unknown) => undefined;
  #policy: NetworkPolicy;
  #turn?: BrowserTurn;
  #idleSince = Date.now();
  /** What to come back to. */
  #state?: SessionState;
  #opening?: Promise<BrowserContext>;
  #parking?: Promise<void>;
  #crashedInTurn = false;
  #closed = false;
  #page = { seen: "", version: 0 };

  constructor(pool: Pool, initial: () => Promise<SessionState | undefined>) {
    this.#pool = pool;
    this.#initial = initial;
    this.#onError = logUnlessGone(pool.deps.log);
    this.#policy = pool.deps.policy;
  }

  get page(): { url: string; version: number } | undefined {
    const tab = this.context?.tabs.current;
    const url = this.context ? tab?.url : this.#state?.tabs.at(-1)?.url;
    if (!url || url === "about:blank") return undefined;
    const seen = `${tab?.targetId} ${tab?.version} ${this.context?.tabs.switches}`;
    if (seen !== this.#page.seen) this.#page = { seen, version: this.#page.version + 1 };
    return { url, version: this.#page.version };
  }

  /** Undefined while a turn or a person is using it. */
  get idleMs(): number | undefined {
    return this.#turn || this.#liveView.inUse || !this.context ? undefined : Date.now() - this.#idleSince;
  }

  begin(turn: BrowserTurn): { reloaded: boolean } {
    this.#turn = turn;
    this.#policy = turn.policy;
    this.#crashedInTurn = false;
    if (this.context) this.#bind(this.context);
    return { reloaded: !this.context && this.page !== undefined };
  }

  async end({ last = false } = {}): Promise<void> {
    const turn = this.#turn;
    if (turn && this.context) {
      const { downloads } = this.context;
      await untilAborted(downloads.finished(), turn.signal).catch(() => downloads.abandon("its task was stopped."));
      // A turn that was stopped does not wait for a Chromium that may be frozen.
      if (!last) await untilAborted(this.#checkpoint(), turn.signal).catch(this.#onError);
    }
    if (turn !== this.#turn) return;
    this.#turn = undefined;
    this.#idleSince = Date.now();
    if (!this.context) return;
    this.#bind(this.context);
    this.#pool.turnEnded(this);
  }

  /** The pages, for a tool: it waits while a person has taken over, and opens them if there are none. */
  async pages(): Promise<BrowserContext> {
    const signal = this.#turn?.signal;
    if (this.#liveView.released)
      await (signal ? untilAborted(this.#liveView.released, signal) : this.#liveView.released);
    if (this.#crashedInTurn) {
      // Going on in silence would act on pages that have lost what this turn did to them.
      this.#crashedInTurn = false;
      throw new ErrandError("unavailable", "Chromium stopped during this task, and its pages were lost. Try again.");
    }
    this.#pool.turnActive();
    return await this.#ensureOpen();
  }

  async currentTab(): Promise<Tab> {
    return await (await this.pages()).currentTab();
  }

  async idle(): Promise<void> {
    await this.context?.idle();
  }

  takeEvents(): PageEvent[] {
    return this.context?.takeEvents() ?? this.notices.take();
  }

  whyUnreachable(url: string): Error | undefined {
    return this.context?.whyUnreachable(url);
  }

  async capture(options: CaptureOptions): Promise<PageCapture | undefined> {
    const tab = this.context?.tabs.current;
    if (!tab || (tab.url === "about:blank" && !tab.navigations.main)) return undefined;
    const captured = captureForTrace(tab, this.tabLock, options, this.#onError);
    this.tabLock = Promise.all([this.tabLock, captured]);
    return await captured;
  }

  async export(): Promise<SessionState> {
    await Promise.allSettled([this.#parking, this.#opening]);
    const known = this.#state ?? (await this.#initial()) ?? EMPTY_STATE;
    return this.context ? await capture(this.context, known) : known;
  }

  adopt(state: SessionState): void {
    this.used = true;
    this.#storeParked(state);
  }

  watch(signal: AbortSignal): AsyncIterable<ScreenFrame> {
    return this.#liveView.watch(signal);
  }

  async control(command: ScreenCommand): Promise<void> {
    await this.#liveView.control(command);
    this.#idleSince = Date.now();
    if (command.type === "release") await this.#checkpoint();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#liveView.close();
    await this.#detach()?.close();
  }

  /** Closes the pages, and keeps what is needed to bring them back. */
  park(): void {
    const context = this.context;
    if (!context) return;
    const known = this.#state ?? EMPTY_STATE;
    this.#state = { ...known, tabs: context.tabs.reloadable.map(({ url }) => ({ url })) };
    this.#detach();
    this.#parking = capture(context, known)
      .catch((error) => this.#onError(error) ?? this.#state ?? known)
      .then((state) => {
        void context.close();
        this.#storeParked(state);
      });
  }

  /** Gives up parked state: first web storage, then the rest. */
  evictState(): void {
    const { storage, tabs } = this.#state ?? EMPTY_STATE;
    const hadStorage = storage.origins.length > 0 || tabs.some((tab) => tab.sessionStorage);
    const what = hadStorage ? "local and session storage" : "cookies and tabs";
    this.notices.add(`This context's ${what} were too large to keep while it was parked, and are gone.`);
    this.#state = EMPTY_STATE;
    if (hadStorage) this.#storeParked({ storage: { ...storage, origins: [] }, tabs: tabs.map(({ url }) => ({ url })) });
  }

  switched(): void {
    this.#liveView.follow();
  }

  lost(context: BrowserContext): void {
    if (context !== this.context) return;
    this.#detach();
    this.#crashedInTurn = this.#turn !== undefined;
    this.notices.add("Chromium was restarted; this context has the cookies of its last finished turn.");
    this.#storeParked(this.#state ?? EMPTY_STATE);
  }

  async #usableTab(): Promise<Tab> {
    return await (await this.#ensureOpen()).currentTab();
  }

  #ensureOpen(): Promise<BrowserContext> {
    this.used = true;
    this.#opening ??= this.#open();
    return this.#opening;
  }

  async #open(): Promise<BrowserContext> {
    let context: BrowserContext | undefined;
    try {
      await this.#parking;
      this.#state ??= (await this.#initial()) ?? EMPTY_STATE;
      context = await this.#pool.acquire(this);
      context.session = this;
      this.#bind(context);
      await restore(context, this.#state);
      if (this.#closed) throw new ErrandError("canceled", "The context was closed.");
      if (!context.chromium.process.alive) throw new ErrandError("unavailable", "Chromium stopped. Try again.");
      this.context = context;
      // The turn may have changed while the pages loaded.
      this.#bind(context);
      this.#liveView.follow();
      return context;
    } catch (error) {
      this.#detach();
      void context?.close();
      throw error;
    }
  }

  #bind({ proxy, downloads }: BrowserContext): void {
    proxy.setPolicy(this.#policy);
    downloads.deliverTo(this.#turn?.workspace);
  }

  async #checkpoint(): Promise<void> {
    const { context } = this;
    const state = context && (await checkpoint(context, this.#state ?? EMPTY_STATE).catch(this.#onError));
    if (state && context === this.context) this.#state = state;
  }

  #detach(): BrowserContext | undefined {
    const { context } = this;
    this.context = this.#opening = undefined;
    this.#pool.release(this);
    this.#liveView.follow();
    return context;
  }

  #storeParked(state: SessionState): void {
    this.#state = state;
    if (!this.#closed) this.#pool.parked(this, JSON.stringify(state).length);
  }
}
