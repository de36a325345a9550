import { ErrandError } from "../../core/error.ts";
import { refIn } from "../../core/targets.ts";
import type { Table } from "../../files/table.ts";
import type { ResolvedTarget } from "../page/actions/targets.ts";
import type { TableFacts, TableSlice } from "../page/table/index.ts";
import type { Action } from "../tab/actions/action.ts";
import { clickOn } from "../tab/actions/pointer.ts";
import { discover } from "../tab/discover.ts";
import { unlessGone } from "../tab/errors.ts";
import { settle, type Wait } from "../tab/settle.ts";
import { parseQuery, resolve } from "../tab/target.ts";
import { TIMEOUTS } from "../tab/timeouts.ts";
import { assemble } from "./assemble.ts";
import type { ChosenTable } from "./choose.ts";
import { DataRequests } from "./data-requests.ts";
import { adviceFor, doubtAboutEnd } from "./evidence.ts";
import { type PageKind, Pages } from "./pages.ts";

export const MAX_ROWS = 1_000_000;
const DEFAULT_ROWS = 100_000;
/** For a list that grows as it is scrolled, and names no total. */
const DEFAULT_ENDLESS_ROWS = 10_000;
/** For the rows to change after a click that started no request, and after one that did. */
const NO_REQUEST_MS = 4000;
const AFTER_REQUEST_MS = 1000;
const AUTO = "auto";
const EVERYTHING: Wait = { moment: "read", limitMs: TIMEOUTS.slowSite, unattended: false };

type Direction = "next" | "back";

export interface TableRequest {
  /** A target, or `auto`. */
  next?: string;
  limit?: number;
  /** As `performance.now()` counts. */
  isOutOfTime(): boolean;
}

export interface TableReading extends Table {
  /** Why the end was not reached, if it was not. */
  reason?: string;
  /** It stopped where the request told it to: at its limit, or at a control that it did not name. */
  isAsAsked: boolean;
}

/** Thrown where the rows end early. What was read until then is the result. */
class Incomplete extends Error {}

/** The same where the request asked for no more. */
class NotAskedFor extends Incomplete {}

/** Reads a table through all its pages. */
export class TableReader {
  #pages = new Pages();
  readonly #requests: DataRequests;
  #facts?: TableFacts;
  #earlierBlanks = 0;
  #limit: number;
  #next?: string;
  /** Counted from where the reading began. */
  #page = 1;

  constructor(
    readonly action: Action,
    readonly table: ChosenTable,
    readonly request: TableRequest,
  ) {
    this.#requests = new DataRequests(action.tab.owner.ledger);
    this.#limit = request.limit ?? DEFAULT_ROWS;
    // A page's number leads on only once.
    this.#next = /^(auto|\d+)$/i.test(request.next ?? "") ? AUTO : request.next;
  }

  async read(): Promise<TableReading> {
    using _ = this.#requests;
    let stop: Error | undefined;
    try {
      if (this.#next && refIn(this.#next) !== undefined) this.#next = await this.#withoutRef(this.#next);
      if (await this.table.frame.call("isTableHovered")) await this.#moveMouseAway();
      const wentBack = this.#next === AUTO && (await this.#goToFirstPage());
      await this.#readPage();
      // Where Previous is still on after going back as far as it leads, it is never turned off.
      const first = { ...(this.#facts as TableFacts), ...(wentBack && { hasBack: false }) };
      for (this.#checkLimit(); this.#next && (await this.#turnPage("next")); ) this.#checkLimit();
      this.#checkEnd(first);
    } catch (error) {
      this.action.signal.throwIfAborted();
      const isLate = error instanceof ErrandError && error.kind === "failed" && this.#pages.count > 0;
      if (!(error instanceof Incomplete || isLate)) throw error;
      stop = error;
      this.#pages.cutShort();
    }
    if (!this.action.tab.dialog) await this.table.frame.call("endTable").catch(unlessGone);
    return {
      ...assemble(this.#pages.all, this.#limit),
      reason: stop?.message,
      isAsAsked: !stop || stop instanceof NotAskedFor,
    };
  }

  /** A ref would not outlast the first page. */
  async #withoutRef(ref: string): Promise<string> {
    const targets = this.action.targets ?? {};
    await resolve({ ...this.action, targets }, ref, "click", "next");
    return targets.next ?? ref;
  }

  /** A list may open where the session last left it. Says whether it went back. */
  async #goToFirstPage(): Promise<boolean> {
    const { frame, identity } = this.table;
    this.#facts = await frame.call("tableFacts", 1);
    const mayBeLater = (): boolean => Boolean(this.#facts?.hasBack && !this.#facts.position?.isFirst);
    if (!mayBeLater() || !this.#facts.isCertain) return false;
    const limit = this.#limit;
    this.#limit = MAX_ROWS;
    // These rows serve only to tell when the page has turned.
    await this.#readPage();
    for (let turned = true; turned && mayBeLater(); ) turned = await this.#turnPage("back");
    [this.#pages, this.#limit, this.#earlierBlanks] = [new Pages(), limit, 0];
    await frame.call("continueTable", identity, true);
    return true;
  }

  async #settle(): Promise<void> {
    const { tab, signal } = this.action;
    await this.#requests.answered(signal);
    await settle(tab, signal, EVERYTHING);
    if (!this.#requests.isBusy) return;
    await this.#requests.answered(signal);
    await settle(tab, signal, EVERYTHING);
  }

  /** Adds to the last page, until it has no more rows. */
  async #readPage(): Promise<void> {
    const { frame } = this.table;
    for (let waited = false; ; ) {
      this.action.signal.throwIfAborted();
      const slice: TableSlice = await frame.call(
        "readTable",
        { waited, failed: Boolean(this.#requests.failure) },
        Boolean(this.#next === AUTO ? this.#facts?.next || this.#facts?.hasBack : this.#next),
      );
      const before = this.#pages.count;
      this.#pages.add(slice);
      if (slice.isEndless) this.#limit = this.request.limit ?? Math.max(DEFAULT_ENDLESS_ROWS, before);
      if (slice.problem) throw new Incomplete(this.#requests.failure ?? slice.problem);
      if (!slice.pause) break;
      this.#checkLimit();
      if (this.request.isOutOfTime()) throw new Incomplete("The task's time was running out.");
      waited = slice.pause === "settle" || this.#requests.isBusy;
      if (waited) await this.#settle();
    }
    this.#facts = await frame.call("tableFacts", this.#page);
  }

  #checkLimit(): void {
    if (this.#pages.count <= this.#limit) return;
    throw new (this.request.limit ? NotAskedFor : Incomplete)(
      `It has more than ${this.#limit} rows. A higher limit gives more.`,
    );
  }

  async #findControl(direction: Direction): Promise<ResolvedTarget | "off" | "gone"> {
    const { frame } = this.table;
    if (this.#next !== AUTO) return await frame.call("setNextTarget", parseQuery(this.#next ?? "", "click"));
    return this.#facts?.isCertain ? await frame.call("setPagerTarget", direction, this.#page) : "off";
  }

  /** Clicks a control of the pager, and reads what it brings. False at the end. */
  async #turnPage(direction: Direction): Promise<boolean> {
    this.#checkRequests();
    const { tab } = this.action;
    const { frame } = this.table;
    const control = await this.#findControl(direction);
    if (control === "gone" && this.#page === 1 && this.#next !== AUTO && !this.#isConfirmed()) {
      const advice = adviceFor(this.#facts, this.request.next);
      throw new Incomplete(`Nothing on the page matches next: ${JSON.stringify(this.request.next)}.${advice}`);
    }
    if (typeof control === "string") {
      this.#pages.keepCopies();
      return false;
    }
    const before = {
      requests: this.#requests.count,
      world: await frame.world(),
      position: this.#facts?.position?.text,
    };
    const page = direction === "next" ? ++this.#page : 1;
    await this.#click(control.label);
    for (let since: number | undefined; ; await frame.call("nextChange", 250)) {
      await this.#settle();
      since ??= performance.now();
      if (tab.loadError) throw new Incomplete(tab.loadError.message);
      const reloaded = (await frame.world()) !== before.world;
      const status = (reloaded && tab.response?.status) || 0;
      if (status >= 400) throw new Incomplete(`Page ${page} failed: the server answered HTTP ${status}.`);
      const found = await this.#readNextPage();
      if (found === "more") return true;
      if (this.#requests.failure) throw new Incomplete(this.#requests.failure);
      // A pager may count on before its rows have come.
      const counted =
        this.#facts?.position?.text !== before.position && found !== "gone" && found !== "empty" && found !== "earlier";
      const asked = reloaded || this.#requests.count > before.requests;
      const isSettled =
        (reloaded && found !== "gone") ||
        found === "earlier" ||
        (!counted && direction === "next" && this.#isConfirmed());
      if (!isSettled && performance.now() - since < (asked && !counted ? AFTER_REQUEST_MS : NO_REQUEST_MS)) continue;
      if (found === "gone" && !isSettled) throw new Incomplete(`Page ${page} has no such table: ${tab.url}`);
      // These may be other rows that read the same. Or a site gives its last page for any page past it.
      const hasAll = direction === "next" && this.#pages.count === this.#facts?.total?.total;
      if (!hasAll && (counted || (reloaded && found === "copy")) && this.#pages.holdCopy(counted)) return true;
      if (direction === "back") return false;
      if (!hasAll && !isSettled && !asked && typeof (await this.#findControl(direction)) !== "string") {
        throw new Incomplete(`A click on ${control.label} changed nothing, so this may be the last page.`);
      }
      // The site was asked, and had no more.
      this.#facts = this.#facts && {
        ...this.#facts,
        next: undefined,
        hasBack: false,
        ...((found === "earlier" || hasAll) && { position: undefined }),
      };
      return false;
    }
  }

  async #click(label: string): Promise<void> {
    const { action } = this;
    this.#requests.failure = undefined;
    // Nothing shows that the control only turns the page.
    action.tab.owner.writes.noteInput();
    await action.tab.begin({ kind: "passive" });
    if ((await this.table.frame.call("choosePagerOption").catch(unlessGone)) !== false) return;
    await clickOn(action, { frame: this.table.frame, slot: "other", label }, `Clicked ${label}.`).catch(unlessGone);
    if (!action.tab.dialog) await this.#moveMouseAway();
  }

  /** A row under the mouse may show its actions inside a cell. */
  async #moveMouseAway(): Promise<void> {
    await this.action.input.move({ x: 0, y: 0 }).catch(unlessGone);
  }

  async #readNextPage(): Promise<PageKind | "gone" | "unchanged"> {
    const { frame, identity } = this.table;
    await discover(frame);
    const found = await frame.call("continueTable", identity);
    if (found === "gone") return "gone";
    const { count } = this.#pages;
    if (found === "new") {
      this.#earlierBlanks += this.#facts?.blankRows ?? 0;
      this.#pages.begin();
    }
    await this.#readPage();
    return found === "new" ? this.#pages.end() : this.#pages.count > count ? "more" : "unchanged";
  }

  /** The page itself says that these are all. */
  #isConfirmed(): boolean {
    const { position, total, declaredRows = total?.total, next } = this.#facts ?? {};
    return position?.isLast ?? (declaredRows !== undefined && !next && this.#pages.count >= declaredRows);
  }

  #checkRequests(): void {
    const { failure } = this.#requests;
    if (failure && !this.#isConfirmed()) throw new Incomplete(failure);
  }

  #checkEnd(first: TableFacts): void {
    this.#checkRequests();
    const last = this.#facts as TableFacts;
    const doubt = doubtAboutEnd({ first, last, pages: this.#pages, blankRows: this.#earlierBlanks + last.blankRows });
    if (!doubt) return;
    const hasPager = last.next || first.hasBack;
    const advice = hasPager ? adviceFor(last, this.request.next) : "";
    throw new (hasPager && !this.#next ? NotAskedFor : Incomplete)(doubt + advice);
  }
}
