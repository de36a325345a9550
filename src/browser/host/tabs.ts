import type { CDPSession } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import type { PageEvent } from "../../core/page.ts";
import type { Size } from "../page/viewport.ts";
import type { TabOwner } from "../tab/tab.ts";
import { Tab } from "../tab/tab.ts";
import type { ContextScope } from "./deps.ts";
import { FrameOrigins } from "./frame-origins.ts";
import type { Interceptor } from "./interceptor.ts";
import { RestorablePage, type SavedPage } from "./restorable-page.ts";
import { countSharedPageLoads } from "./shared-page-loads.ts";
import { TabSessionStorage } from "./tab-session-storage.ts";
import { type PageTarget, Targets } from "./targets.ts";

type Announcement = (stillCurrent: boolean) => PageEvent | string;

export interface TabsOptions extends ContextScope {
  windowSize?: Size;
  maxTabs: number;
  floodPopups: number;
  owner: TabOwner;
  /** Comes before anything else is sent to a tab. */
  prepare(cdp: CDPSession): Interceptor;
  /** The current tab is another one, or none. */
  switched(): void;
}

/** A tab, with what it takes to bring it back. */
export interface TabState {
  tab: Tab;
  popup: boolean;
  page: RestorablePage;
  sessionStorage: TabSessionStorage;
}

/** The pages of one browser context, and which of them is current. */
export class Tabs {
  readonly visited = new FrameOrigins();
  readonly targets: Targets;
  /** In the order that they opened. */
  readonly #tabs = new Map<string, Tab>();
  /** The same tabs, the current one last. */
  #byUse: Tab[] = [];
  readonly #states = new WeakMap<Tab, TabState>();
  readonly #arriving = new Set<Promise<unknown>>();
  /** Why the current tab became current. It is taken back if it stops being true before it is told. */
  #switchNotice?: { tab: Tab; event: Announcement; retract(): boolean };
  #refused = 0;
  /** How often the current tab has changed. */
  switches = 0;
  sharedPageLoads = 0;
  #replacement?: Promise<Tab>;

  constructor(private readonly options: TabsOptions) {
    this.targets = new Targets(options);
  }

  get limit(): number {
    return this.options.maxTabs;
  }

  get all(): Tab[] {
    return [...this.#tabs.values()];
  }

  get current(): Tab | undefined {
    return this.#byUse.at(-1);
  }

  /** The current one last. */
  get states(): TabState[] {
    return this.#byUse.map((tab) => this.stateOf(tab));
  }

  /** The tabs that could be loaded again. */
  get restorable(): TabState[] {
    return this.states.filter(({ tab, page }) => !tab.broken && /^https?:/.test(page.url));
  }

  /** The origins whose storage may have changed since it was last read. */
  get changedOrigins(): string[] {
    return [...new Set([this.visited.left, ...this.visited.open.values()].flatMap((origins) => [...origins]))];
  }

  stateOf(tab: Tab): TabState {
    return this.#states.get(tab) as TabState;
  }

  numberOf(tab: Tab): number {
    return this.all.indexOf(tab) + 1;
  }

  /** The current tab, or a new one in place of one that is of no further use. */
  async usable(): Promise<Tab> {
    const tab = this.current;
    if (tab && !tab.broken) return tab;
    if (tab?.broken === "closed") {
      this.detached(tab.targetId);
      return await this.usable();
    }
    if (tab) {
      this.options.notice(`The current tab had ${tab.broken}, and was replaced by an empty one.`);
      this.close(tab);
    }
    this.#replacement ??= this.add().finally(() => {
      this.#replacement = undefined;
    });
    return await this.#replacement;
  }

  /** Opens an empty tab, which becomes current. */
  async add(): Promise<Tab> {
    if (this.#isFull()) throw new ErrandError("failed", `${this.#rule()} Close one first.`);
    const target = await this.targets.create();
    this.#refused = 0;
    return this.#setUp(target, { popup: false });
  }

  select(tab: Tab): void {
    this.#byUse = [...this.#byUse.filter((other) => other !== tab), tab];
    this.#switched();
  }

  close(tab: Tab): void {
    this.#forget(tab);
    this.targets.close(tab.targetId);
  }

  /** Leaves one tab, which stands for this page. */
  async reset(page?: SavedPage): Promise<void> {
    const kept = this.states.find(({ popup }) => !popup)?.tab ?? this.current;
    for (const tab of this.all) if (tab !== kept) this.close(tab);
    await this.stateOf(await this.usable()).page.discard(page);
  }

  /** Asks each tab for a sign of life, and closes those that give none. */
  closeHung(): void {
    for (const tab of this.all) {
      tab
        .evaluate(() => {})
        .catch(() => {
          if (tab.broken !== "hung" || !this.#tabs.has(tab.targetId)) return;
          this.options.notice("A tab stopped responding, and was closed.");
          this.close(tab);
        });
    }
  }

  /** A popup that only started a download goes, as it does in a desktop browser. */
  dropIfEmptyPopup(targetId: string): void {
    const tab = this.#tabs.get(targetId);
    if (tab && this.stateOf(tab).popup && tab.navigations.actions === 0 && !/^(https?|blob):/.test(tab.url))
      this.close(tab);
  }

  /** Settles once the popups that have been announced are tabs. */
  async arrived(): Promise<void> {
    await Promise.allSettled(this.#arriving);
  }

  attached(target: PageTarget, openerId?: string): void {
    this.visited.follow(target.cdp, target.targetId);
    const arrival = this.targets
      .isPopup(target, openerId)
      .then((popup) => (popup ? this.#popup(target) : undefined))
      .catch(this.options.onError)
      .finally(() => this.#arriving.delete(arrival));
    this.#arriving.add(arrival);
  }

  detached(targetId: string): void {
    const tab = this.#tabs.get(targetId);
    if (!tab) return;
    const wasCurrent = tab === this.current;
    this.#forget(tab);
    if (!wasCurrent) return;
    const now = this.current ? `tab ${this.numberOf(this.current)} is current again` : "no page is open";
    this.options.notice(`The current tab closed; ${now}.`);
  }

  #popup({ cdp, targetId }: PageTarget): void {
    const { notice, floodPopups } = this.options;
    if (!this.#isFull() && this.#refused < floodPopups) {
      const tab = this.#setUp({ cdp, targetId }, { popup: true });
      this.#bringForward(tab, (current) => ({ type: "tab-opened", tab: this.numberOf(tab), current }));
      return;
    }
    this.targets.close(targetId);
    // Its opener stands still for as long as it waits.
    cdp.send("Runtime.runIfWaitingForDebugger").catch(this.options.onError);
    if (++this.#refused < floodPopups) return void notice(`A new tab was blocked. ${this.#rule()}`);
    notice("The page kept opening tabs, so all of them were closed.");
    for (const tab of this.all) this.close(tab);
  }

  #setUp({ cdp, targetId }: PageTarget, { popup }: { popup: boolean }): Tab {
    try {
      const interceptor = this.options.prepare(cdp);
      const tab = new Tab(cdp, targetId, this.options.owner, popup);
      const sessionStorage = new TabSessionStorage(tab, this.options.onError);
      this.#states.set(tab, { tab, popup, page: new RestorablePage(tab, interceptor, popup), sessionStorage });
      this.#tabs.set(targetId, tab);
      this.#followTargetedLinks(tab);
      countSharedPageLoads(cdp, (count) => (this.sharedPageLoads += count));
      this.select(tab);
      return tab;
    } catch (error) {
      this.targets.close(targetId);
      throw error;
    }
  }

  #followTargetedLinks(tab: Tab): void {
    tab.cdp.on("Page.frameRequestedNavigation", ({ frameId, reason, disposition }) => {
      // Nobody clicks in a tab that is not current, so this is another tab's link or form that names it as its target.
      const targeted = frameId === tab.targetId && disposition === "currentTab" && /^(anchor|form)/.test(reason);
      if (targeted && tab !== this.current)
        this.#bringForward(
          tab,
          (current) => `Tab ${this.numberOf(tab)} was sent to another page${current ? ", and is now current" : ""}.`,
        );
    });
  }

  #bringForward(tab: Tab, event: Announcement): void {
    this.select(tab);
    this.#switchNotice = { tab, event, retract: this.options.notice(event(true)) };
  }

  #forget(tab: Tab): void {
    const wasCurrent = tab === this.current;
    this.#tabs.delete(tab.targetId);
    this.visited.leave(tab.targetId);
    this.#byUse = this.#byUse.filter((other) => other !== tab);
    if (wasCurrent) this.#switched();
  }

  #switched(): void {
    const pending = this.#switchNotice;
    this.#switchNotice = undefined;
    if (pending?.retract() && this.#tabs.has(pending.tab.targetId)) this.options.notice(pending.event(false));
    for (const tab of this.#byUse.slice(0, -1)) if (tab.dialog) tab.dismissIfBehind().catch(this.options.onError);
    this.switches++;
    this.options.switched();
  }

  #isFull(): boolean {
    return this.#tabs.size >= this.options.maxTabs;
  }

  #rule(): string {
    return `A context may have ${this.options.maxTabs} tabs (ERRAND_MAX_TABS).`;
  }
}
