import type { CDPSession, Protocol } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import { DialogOpen } from "../tab/faults.ts";
import type { TabOwner } from "../tab/owner.ts";
import { Tab } from "../tab/tab.ts";
import type { Connection } from "./launch.ts";
import { Trail } from "./trail.ts";

export interface TabsOptions {
  connection: Connection;
  browserContextId: string;
  maxTabs: number;
  floodPopups: number;
  owner: TabOwner;
  /** Gives a way to take it back. */
  notice(text: string): () => boolean;
  /** The current tab is another one, or none. */
  switched(): void;
}

/** The pages of one browser context, and which of them is current. */
export class Tabs {
  readonly trail = new Trail();
  readonly #options: TabsOptions;
  /** In the order that they opened. */
  readonly #tabs = new Map<string, Tab>();
  /** The same tabs, the current one last. */
  #byUse: Tab[] = [];
  /** Targets that may be Errand's own or popups: Chromium announces a page before it says that it made it. */
  readonly #unclaimed = new Map<string, CDPSession>();
  readonly #creating = new Set<Promise<unknown>>();
  readonly #arriving = new Set<Promise<unknown>>();
  readonly #popups = new WeakSet<Tab>();
  /** Why the current tab became current. It is taken back if it stops being true before it is told. */
  #news?: { tab: Tab; event: string; retract(): boolean };
  #settingUp = 0;
  #refused = 0;
  #switches = 0;
  #replacement?: Promise<Tab>;

  constructor(options: TabsOptions) {
    this.#options = options;
  }

  get limit(): number {
    return this.#options.maxTabs;
  }

  get all(): Tab[] {
    return [...this.#tabs.values()];
  }

  get current(): Tab | undefined {
    return this.#byUse.at(-1);
  }

  /** The tabs that could be loaded again, the current one last. */
  get reloadable(): Tab[] {
    return this.#byUse.filter(({ url, broken }) => !broken && /^https?:/.test(url));
  }

  /** How often the current tab has changed. */
  get switches(): number {
    return this.#switches;
  }

  numberOf(tab: Tab): number {
    return this.all.indexOf(tab) + 1;
  }

  /** The current tab, or a new one in place of one that is of no further use. */
  async usable(): Promise<Tab> {
    // A dialog also holds up the other tabs of its process.
    const asking = this.#byUse.findLast(({ dialog, broken }) => dialog && !broken);
    if (asking && asking !== this.current) this.#bringForward(asking, `Tab ${this.numberOf(asking)} shows a dialog`);
    const tab = this.current;
    if (tab && !tab.broken) return tab;
    if (tab?.broken === "closed") {
      this.detached(tab.targetId);
      return await this.usable();
    }
    if (tab) {
      this.#options.notice(`The current tab had ${tab.broken}, and was replaced by an empty one.`);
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
    const { cdp, targetId } = await this.createTarget();
    this.#refused = 0;
    return await this.#setUp(cdp, targetId);
  }

  /** A paused page that is no tab, for the caller to run and close. */
  async createTarget(): Promise<{ cdp: CDPSession; targetId: string }> {
    const { connection, browserContextId } = this.#options;
    const create = async (): Promise<{ cdp: CDPSession; targetId: string }> => {
      const { targetId } = await connection.send("Target.createTarget", { url: "about:blank", browserContextId });
      const cdp = this.#claim(targetId);
      if (!cdp) throw new ErrandError("unavailable", "Chromium closed a page as it opened; try again.");
      return { cdp, targetId };
    };
    return await tracked(this.#creating, create());
  }

  closeTarget(targetId: string): void {
    this.#options.connection.send("Target.closeTarget", { targetId }).catch(() => {});
  }

  select(tab: Tab): void {
    this.#byUse = [...this.#byUse.filter((other) => other !== tab), tab];
    this.#switched();
  }

  close(tab: Tab): void {
    this.#forget(tab);
    this.closeTarget(tab.targetId);
  }

  /** Asks each tab for a sign of life, and closes those that give none. */
  closeHung(): void {
    for (const tab of this.all) {
      tab
        .evaluate(() => {})
        .catch(() => {
          if (tab.broken !== "hung" || !this.#tabs.has(tab.targetId)) return;
          this.#options.notice("A tab stopped responding, and was closed.");
          this.close(tab);
        });
    }
  }

  /** A popup that only started a download goes, as it does in a desktop browser. */
  dropIfEmptyPopup(targetId: string): void {
    const tab = this.#tabs.get(targetId);
    if (tab && this.#popups.has(tab) && tab.traffic.actions === 0 && !/^(https?|blob):/.test(tab.url)) this.close(tab);
  }

  /** Settles once the popups that have been announced are tabs. */
  async arrived(): Promise<void> {
    await Promise.allSettled(this.#arriving);
  }

  attached(cdp: CDPSession, { targetId }: Protocol.Target.TargetInfo): void {
    this.#unclaimed.set(targetId, cdp);
    this.trail.follow(cdp, targetId);
    const arrival = Promise.allSettled(this.#creating).then(() => this.#claim(targetId) && this.#popup(cdp, targetId));
    // A popup may close before it is set up.
    tracked(this.#arriving, arrival).catch(() => {});
  }

  detached(targetId: string): void {
    const tab = this.#tabs.get(targetId);
    if (!tab) return;
    const wasCurrent = tab === this.current;
    this.#forget(tab);
    if (!wasCurrent) return;
    const now = this.current ? `tab ${this.numberOf(this.current)} is current again` : "no page is open";
    this.#options.notice(`The current tab closed; ${now}.`);
  }

  async #popup(cdp: CDPSession, targetId: string): Promise<void> {
    const { notice, floodPopups } = this.#options;
    if (!this.#isFull() && this.#refused < floodPopups) {
      const tab = await this.#setUp(cdp, targetId);
      this.#popups.add(tab);
      return this.#bringForward(tab, `A new tab opened (tab ${this.numberOf(tab)})`);
    }
    this.closeTarget(targetId);
    // Its opener stands still for as long as it waits.
    cdp.send("Runtime.runIfWaitingForDebugger").catch(() => {});
    if (++this.#refused < floodPopups) return void notice(`A new tab was blocked. ${this.#rule()}`);
    notice("The page kept opening tabs, so all of them were closed.");
    for (const tab of this.all) this.close(tab);
  }

  async #setUp(cdp: CDPSession, targetId: string): Promise<Tab> {
    this.#settingUp++;
    try {
      const tab = await Tab.attach(cdp, targetId, this.#options.owner);
      this.#tabs.set(targetId, tab);
      this.#listen(tab);
      this.select(tab);
      return tab;
    } catch (error) {
      this.closeTarget(targetId);
      throw error;
    } finally {
      this.#settingUp--;
    }
  }

  #listen(tab: Tab): void {
    tab.cdp.on("Page.javascriptDialogOpening", (dialog) => {
      if (tab.dialog && tab !== this.current) this.current?.lifeline.interrupt(new DialogOpen(dialog));
    });
    tab.cdp.on("Page.frameRequestedNavigation", ({ frameId, reason, disposition }) => {
      // Nobody clicks in a tab that is not current, so this is another tab's link or form that names it as its target.
      const targeted = frameId === tab.targetId && disposition === "currentTab" && /^(anchor|form)/.test(reason);
      if (targeted && tab !== this.current)
        this.#bringForward(tab, `Tab ${this.numberOf(tab)} was sent to another page`);
    });
  }

  #bringForward(tab: Tab, event: string): void {
    this.select(tab);
    this.#news = { tab, event, retract: this.#options.notice(`${event}, and is now current.`) };
  }

  #claim(targetId: string): CDPSession | undefined {
    const cdp = this.#unclaimed.get(targetId);
    this.#unclaimed.delete(targetId);
    return cdp;
  }

  #forget(tab: Tab): void {
    const wasCurrent = tab === this.current;
    this.#tabs.delete(tab.targetId);
    this.#byUse = this.#byUse.filter((other) => other !== tab);
    if (wasCurrent) this.#switched();
  }

  #switched(): void {
    const news = this.#news;
    this.#news = undefined;
    if (news?.retract() && this.#tabs.has(news.tab.targetId)) this.#options.notice(`${news.event}.`);
    this.#switches++;
    this.#options.switched();
  }

  #isFull(): boolean {
    return this.#tabs.size + this.#settingUp >= this.#options.maxTabs;
  }

  #rule(): string {
    return `A context may have ${this.#options.maxTabs} tabs (ERRAND_MAX_TABS).`;
  }
}

function tracked<T>(pending: Set<Promise<unknown>>, work: Promise<T>): Promise<T> {
  pending.add(work);
  return work.finally(() => pending.delete(work));
}
