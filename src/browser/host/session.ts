import { untilAborted } from "../../core/abort.ts";
import type { BrowserSession, BrowserTurn, ScreenCommand, ScreenFrame, SessionState } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { NetworkPolicy } from "../../core/policy.ts";
import type { TabOwner } from "../tab/owner.ts";
import { ignore } from "../tab/pulse.ts";
import type { Tab } from "../tab/tab.ts";
import type { Context, Tenant } from "./context.ts";
import { Notices } from "./notices.ts";
import type { Pool } from "./pool.ts";
import { Screen } from "./screen.ts";
import { capture, checkpoint, EMPTY_STATE, restore } from "./state.ts";

/** One context's browser through all its turns: with pages, parked, or lost in a crash and brought back. */
export class Session implements BrowserSession, TabOwner, Tenant {
  readonly refs = { next: 1 };
  readonly notices = new Notices();
  used = false;
  /** While it holds pages. */
  context?: Context;
  readonly #pool: Pool;
  readonly #initial: () => Promise<SessionState | undefined>;
  readonly #screen = new Screen({ current: () => this.context?.tabs.current, open: () => this.#usableTab() });
  #policy: NetworkPolicy;
  #turn?: BrowserTurn;
  #idleSince = Date.now();
  /** What to come back to. */
  #state?: SessionState;
  #opening?: Promise<Context>;
  #parking?: Promise<void>;
  #crashedInTurn = false;
  #closed = false;
  #page = { seen: "", version: 0 };

  constructor(pool: Pool, initial: () => Promise<SessionState | undefined>) {
    this.#pool = pool;
    this.#initial = initial;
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
    return this.#turn || this.#screen.inUse || !this.context ? undefined : Date.now() - this.#idleSince;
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
      if (!last) await untilAborted(this.#checkpoint(), turn.signal).catch(ignore);
    }
    if (turn !== this.#turn) return;
    this.#turn = undefined;
    this.#idleSince = Date.now();
    if (!this.context) return;
    this.#bind(this.context);
    this.#pool.rested(this);
  }

  /** The pages, for a tool: it waits while a person has taken over, and opens them if there are none. */
  async pages(): Promise<Context> {
    const signal = this.#turn?.signal;
    if (this.#screen.handedBack)
      await (signal ? untilAborted(this.#screen.handedBack, signal) : this.#screen.handedBack);
    if (this.#crashedInTurn) {
      // Going on in silence would act on pages that have lost what this turn did to them.
      this.#crashedInTurn = false;
      throw new ErrandError("unavailable", "Chromium stopped during this task, and its pages were lost. Try again.");
    }
    this.#pool.working();
    return await this.#ensureOpen();
  }

  async currentTab(): Promise<Tab> {
    return await (await this.pages()).currentTab();
  }

  async idle(): Promise<void> {
    await this.context?.idle();
  }

  takeNotices(): string[] {
    return this.context?.takeNotices() ?? this.notices.take();
  }

  whyUnreachable(url: string): Error | undefined {
    return this.context?.whyUnreachable(url);
  }

  async export(): Promise<SessionState> {
    await Promise.allSettled([this.#parking, this.#opening]);
    const known = this.#state ?? (await this.#initial()) ?? EMPTY_STATE;
    return this.context ? await capture(this.context, known) : known;
  }

  adopt(state: SessionState): void {
    this.used = true;
    this.#keep(state);
  }

  watch(signal: AbortSignal): AsyncIterable<ScreenFrame> {
    return this.#screen.watch(signal);
  }

  async control(command: ScreenCommand): Promise<void> {
    await this.#screen.control(command);
    this.#idleSince = Date.now();
    if (command.type === "release") await this.#checkpoint();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#screen.close();
    await this.#leave()?.close();
  }

  /** Closes the pages, and keeps what is needed to bring them back. */
  park(): void {
    const context = this.context;
    if (!context) return;
    const known = this.#state ?? EMPTY_STATE;
    this.#state = { ...known, tabs: context.tabs.reloadable.map(({ url }) => ({ url })) };
    this.#leave();
    this.#parking = capture(context, known)
      .catch(() => this.#state ?? known)
      .then((state) => {
        void context.close();
        this.#keep(state);
      });
  }

  /** Gives up parked state: first web storage, then the rest. */
  shed(): void {
    const { storage, tabs } = this.#state ?? EMPTY_STATE;
    const hadStorage = storage.origins.length > 0 || tabs.some((tab) => tab.sessionStorage);
    const what = hadStorage ? "local and session storage" : "cookies and tabs";
    this.notices.add(`This context's ${what} were too large to keep while it was parked, and are gone.`);
    this.#state = EMPTY_STATE;
    if (hadStorage) this.#keep({ storage: { ...storage, origins: [] }, tabs: tabs.map(({ url }) => ({ url })) });
  }

  switched(): void {
    this.#screen.follow();
  }

  lost(context: Context): void {
    if (context !== this.context) return;
    this.#leave();
    this.#crashedInTurn = this.#turn !== undefined;
    this.notices.add("Chromium was restarted; this context has the cookies of its last finished turn.");
    this.#keep(this.#state ?? EMPTY_STATE);
  }

  async #usableTab(): Promise<Tab> {
    return await (await this.#ensureOpen()).currentTab();
  }

  #ensureOpen(): Promise<Context> {
    this.used = true;
    this.#opening ??= this.#open();
    return this.#opening;
  }

  async #open(): Promise<Context> {
    let context: Context | undefined;
    try {
      await this.#parking;
      this.#state ??= (await this.#initial()) ?? EMPTY_STATE;
      context = await this.#pool.admit(this);
      context.tenant = this;
      this.#bind(context);
      await restore(context, this.#state);
      if (this.#closed) throw new ErrandError("canceled", "The context was closed.");
      if (!context.chromium.process.alive) throw new ErrandError("unavailable", "Chromium stopped. Try again.");
      this.context = context;
      // The turn may have changed while the pages loaded.
      this.#bind(context);
      this.#screen.follow();
      return context;
    } catch (error) {
      this.#leave();
      void context?.close();
      throw error;
    }
  }

  #bind({ proxy, downloads }: Context): void {
    proxy.setPolicy(this.#policy);
    downloads.deliverTo(this.#turn?.workspace);
  }

  async #checkpoint(): Promise<void> {
    const { context } = this;
    const state = context && (await checkpoint(context, this.#state ?? EMPTY_STATE).catch(ignore));
    if (state && context === this.context) this.#state = state;
  }

  #leave(): Context | undefined {
    const { context } = this;
    this.context = this.#opening = undefined;
    this.#pool.release(this);
    this.#screen.follow();
    return context;
  }

  #keep(state: SessionState): void {
    this.#state = state;
    if (!this.#closed) this.#pool.parked(this, JSON.stringify(state).length);
  }
}
