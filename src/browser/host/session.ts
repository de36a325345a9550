import { untilAborted } from "../../core/abort.ts";
import type {
  BrowserSession,
  BrowserTurn,
  CaptureOptions,
  PageCapture,
  SavedTab,
  ScreenCommand,
  ScreenFrame,
  SessionState,
} from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import { isFailure, type PageEvent, type VisibleText } from "../../core/page.ts";
import type { Write } from "../../core/receipt.ts";
import type { Secrets } from "../../core/secrets.ts";
import { logUnlessGone } from "../cdp-errors.ts";
import { WriteGate } from "../guard/write-gate.ts";
import { captureForTrace } from "../read/trace-capture.ts";
import { unlessGone } from "../tab/errors.ts";
import { readVisibleText } from "../tab/snapshot/visible-text.ts";
import type { Tab } from "../tab/tab.ts";
import type { BrowserContext, BrowserContextOwner } from "./browser-context.ts";
import { finishWork } from "./finish-work.ts";
import { LiveView } from "./live-view.ts";
import { Notices } from "./notices.ts";
import { SavedSession } from "./saved-session.ts";
import { SessionConfig } from "./session-config.ts";
import { type Pool, SessionContext } from "./session-context.ts";

/** One context's browser through all its turns: with pages, parked, or lost in a crash and brought back. */
export class ChromiumSession implements BrowserSession, BrowserContextOwner {
  readonly refs = { next: 1 };
  readonly notices = new Notices();
  readonly config: SessionConfig;
  readonly writes: WriteGate = new WriteGate(this);
  readonly #liveView = new LiveView({
    onError: (error) => this.#onError(error),
    tabs: () => this.context?.tabs,
    open: () => this.#usableTab(),
    toolAtWork: () => this.#toolsAtWork > 0,
  });
  readonly #onError: (error: unknown) => undefined;
  readonly #context: SessionContext;
  /** Settles when the tool that is using the current tab is done with it. */
  #tabLock: Promise<unknown> = Promise.resolve();
  #toolsAtWork = 0;
  #turn?: BrowserTurn;
  #waiting = false;
  #usedInTurn = false;
  #idleSince = Date.now();
  /** Why this turn's pages were lost, until a step has failed for it. */
  #lostInTurn?: ErrandError;
  #parkedInTurn = false;
  #lastText?: VisibleText;
  #page = { seen: "", version: 0 };

  constructor(
    private readonly pool: Pool,
    initial: () => Promise<SessionState | undefined>,
  ) {
    this.#onError = logUnlessGone(pool.deps.log);
    this.#context = new SessionContext(this, pool, initial, new SavedSession(this.#onError));
    this.config = new SessionConfig(pool.deps.policy);
  }

  /** Set while it holds pages. */
  get context(): BrowserContext | undefined {
    return this.#context.current;
  }

  get used(): boolean {
    return this.#context.used;
  }

  get page(): BrowserSession["page"] {
    const tab = this.context?.tabs.current;
    const url = this.context
      ? tab && this.context.tabs.stateOf(tab).page.url
      : this.#context.saved.state?.tabs.at(-1)?.url;
    if (!url || url === "about:blank") return undefined;
    const seen = `${tab?.targetId} ${tab?.version} ${this.context?.tabs.switches}`;
    if (seen !== this.#page.seen) this.#page = { seen, version: this.#page.version + 1 };
    return { url, version: this.#page.version, dialog: tab?.dialog, failedToLoad: Boolean(tab?.loadError) };
  }

  get sharedPageLoads(): number {
    return this.context?.tabs.sharedPageLoads ?? 0;
  }

  /** Undefined while a turn or a person is using it. */
  get idleMs(): number | undefined {
    return this.#turn || this.#liveView.inUse || !this.context ? undefined : Date.now() - this.#idleSince;
  }

  /** The caller whose answer it waits for, while closing its pages would interrupt nobody and cut off no write. */
  get waitsFor(): string | undefined {
    const quiet =
      this.context && !this.#liveView.inUse && !this.writes.isHolding && this.unansweredWrites().length === 0;
    return this.#waiting && quiet ? this.#turn?.workspace.owner : undefined;
  }

  get turn(): BrowserTurn | undefined {
    return this.#turn;
  }

  get takenOver(): boolean {
    return this.#liveView.released !== undefined;
  }

  /** It began with a login, a person may have signed in, or its pages have been somewhere private. */
  get isPrivate(): boolean {
    return this.#context.hasLogin || Boolean(this.context?.isPrivate);
  }

  get lostLogin(): boolean {
    return !this.context && this.used && Boolean(this.#context.saved.state?.storage.omitted);
  }

  begin(turn: BrowserTurn): { reloaded: boolean } {
    this.#turn = turn;
    this.config.update(turn);
    this.writes.newTurn(turn.writes);
    this.#lostInTurn = undefined;
    this.#parkedInTurn = false;
    this.#context.cancelFreeze();
    // Failures from an earlier turn must not fail this one.
    this.takeEvents(() => false);
    this.notices.newTurn();
    this.context?.ledger.newTurn();
    if (this.context) this.#context.bind(this.context);
    const unloaded = !this.context || this.context.tabs.states.at(-1)?.page.unloaded !== undefined;
    return { reloaded: unloaded && this.page !== undefined };
  }

  async whileWaiting<T>(answer: Promise<T>): Promise<T> {
    this.#waiting = true;
    return await answer.finally(() => (this.#waiting = false));
  }

  async finishWork(): Promise<PageEvent[]> {
    const signal = this.#turn?.signal;
    if (!signal || !this.used) return [];
    await untilAborted(this.#tabLock, signal);
    if (this.context) await finishWork(this.context, signal);
    if (this.context) this.context.ledger.holdsDoubts = false;
    return this.takeEvents(isFailure);
  }

  takeWrites(): Write[] {
    return this.context?.ledger.takeWrites() ?? [];
  }

  unansweredWrites(): PageEvent[] {
    return [...(this.context?.ledger.unansweredEvents() ?? []), ...this.writes.denied];
  }

  async askFirst(): Promise<void> {
    this.writes.askFirst();
    await this.context?.holdWrites();
  }

  confirmOutcome(): void {
    this.context?.ledger.confirm();
  }

  async showsSignIn(): Promise<boolean> {
    const tab = this.context?.tabs.current;
    if (!tab || tab.broken || tab.dialog) return false;
    return Boolean(await tab.frames.main.call("showsSignIn").catch(unlessGone));
  }

  async end({ last = false, more = false } = {}): Promise<void> {
    const { context } = this;
    const turn = this.#turn;
    if (turn && context) {
      const { downloads } = context;
      await untilAborted(downloads.finished(), turn.signal).catch(() => downloads.abandon("its task was stopped."));
      // A turn that was stopped does not wait for a Chromium that may be frozen.
      if (!last && this.#usedInTurn && context === this.context)
        await untilAborted(this.#context.saved.afterTurn(context, more || !turn.progress), turn.signal).catch(
          this.#onError,
        );
    }
    if (turn !== this.#turn) return;
    this.#turn = undefined;
    this.#usedInTurn = false;
    this.#idleSince = Date.now();
    if (!this.context) return;
    this.#context.bind(this.context);
    this.#context.freezeLater();
    this.pool.turnEnded(this);
  }

  /** The pages, for a tool: it waits while a person has taken over, and opens them if there are none. */
  async pages(): Promise<BrowserContext> {
    const signal = this.#turn?.signal;
    if (this.#liveView.released)
      await (signal ? untilAborted(this.#liveView.released, signal) : this.#liveView.released);
    if (this.writes.isHolding) await this.writes.idle();
    const lost = this.#lostInTurn;
    this.#lostInTurn = undefined;
    // Going on in silence would act on pages that have lost what this turn did to them.
    if (lost) throw lost;
    this.pool.toolActive();
    this.#usedInTurn = true;
    return await this.#context.ensureOpen();
  }

  /** With its page, which a restored tab loads only now. */
  async currentTab(): Promise<Tab> {
    return await this.#loaded(await this.pages());
  }

  /** Runs work in the current tab, after any other that is under way there: a script may call tools side by side. */
  lockTab<T>(signal: AbortSignal, work: (tab: Tab) => Promise<T>): Promise<T> {
    this.#toolsAtWork++;
    const done = this.#tabLock.then(async () => {
      const tab = await this.currentTab();
      await this.#liveView.captured();
      signal.throwIfAborted();
      return await work(tab).finally(() => this.pool.toolEnded());
    });
    // An aborted call sends no more input, so the next need not wait for it.
    this.#tabLock = Promise.allSettled([untilAborted(done, signal)]).then(() => this.#toolsAtWork--);
    return done;
  }

  async leavePage(url: string): Promise<void> {
    const { tabs } = await this.pages();
    await tabs.stateOf(await tabs.usable()).page.leave(url, this.#turn?.signal);
  }

  async reset(page?: SavedTab): Promise<void> {
    if (this.used) await (await this.pages()).tabs.reset(page);
  }

  async visibleText(): Promise<VisibleText | undefined> {
    const tab = this.context?.tabs.current;
    if (!this.page) return { lines: [], alerts: [], states: [] };
    if (!tab?.dialog) this.#lastText = tab && !tab.broken ? await readVisibleText(tab) : undefined;
    return this.#lastText;
  }

  forgetSnapshot(): void {
    for (const { lastSnapshot } of this.context?.tabs.all ?? []) if (lastSnapshot) lastSnapshot.document = -1;
  }

  takeEvents(only?: (event: PageEvent) => boolean): PageEvent[] {
    return this.context?.takeEvents(only) ?? this.notices.take(only);
  }

  async capture(options: CaptureOptions): Promise<PageCapture | undefined> {
    const tab = this.context?.tabs.current;
    if (!tab || (tab.url === "about:blank" && !tab.navigations.main)) return undefined;
    const captured = captureForTrace(tab, this.#tabLock, options, this.#onError);
    this.#tabLock = Promise.all([this.#tabLock, captured]);
    return await captured;
  }

  export(): Promise<SessionState> {
    return this.#context.export();
  }

  adopt(state: SessionState): void {
    this.#context.adopt(state);
  }

  watch(signal: AbortSignal, secrets?: Secrets): AsyncIterable<ScreenFrame> {
    void this.context?.setup.setFrozen(false);
    signal.addEventListener("abort", () => this.#context.freezeLater());
    return this.#liveView.watch(signal, secrets);
  }

  async control(command: ScreenCommand, secrets?: Secrets): Promise<void> {
    this.#context.hasLogin ||= command.type === "take";
    if (command.type === "take") this.writes.noteInput();
    await this.#liveView.control(command, secrets);
    this.#idleSince = Date.now();
    if (command.type === "release" && this.context) await this.#context.saved.afterTurn(this.context, false);
  }

  async close(): Promise<void> {
    this.#liveView.close();
    await this.#context.close();
  }

  park(): void {
    if (!this.context) return;
    this.#parkedInTurn = this.#turn !== undefined;
    this.#context.park({ fingerprints: this.#parkedInTurn });
  }

  evictState(): void {
    this.#context.evict();
  }

  switched(): void {
    this.#liveView.follow();
  }

  lost(context: BrowserContext, cause?: ErrandError): void {
    if (context !== this.context) return;
    const crash = "Chromium stopped during this task, and its pages were lost. Try again.";
    this.#lostInTurn = this.#turn && (cause ?? new ErrandError("unavailable", crash));
    this.notices.add(
      `${cause?.message ?? "Chromium was restarted."} This context is as its last finished turn left it.`,
    );
    this.#context.lost();
  }

  /** For a person, who can open another page if this one will not load. */
  async #usableTab(): Promise<Tab> {
    const context = await this.#context.ensureOpen();
    return await this.#loaded(context).catch((error) => this.#onError(error) ?? context.currentTab());
  }

  async #loaded(context: BrowserContext): Promise<Tab> {
    const tab = await context.currentTab();
    const options = { signal: this.#turn?.signal, unchanged: this.#parkedInTurn };
    await context.tabs.stateOf(tab).page.ensureLoaded((text) => this.tell(text), options);
    return tab;
  }

  /** Gives the caller a notice, both at once and with the next result. */
  tell(text: string): void {
    this.notices.add(text);
    this.#turn?.progress?.(text);
  }
}
