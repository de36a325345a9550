import { ErrandError } from "../../core/error.ts";
import { refIn } from "../../core/targets.ts";
import type { Table } from "../../files/table.ts";
import type { TableFacts, TableSlice } from "../page/table/index.ts";
import type { Action } from "../tab/actions/action.ts";
import { clickOn } from "../tab/actions/pointer.ts";
import { discover } from "../tab/discover.ts";
import { DocumentGone, unlessGone } from "../tab/errors.ts";
import { settle } from "../tab/settle.ts";
import { parseQuery, resolve } from "../tab/target.ts";
import { assemble, rowText, type TablePage } from "./assemble.ts";
import type { ChosenTable } from "./choose.ts";
import { DataRequests } from "./data-requests.ts";

export const MAX_ROWS = 1_000_000;
const DEFAULT_ROWS = 100_000;
/** For a list that grows as it is scrolled, and names no total. */
const DEFAULT_ENDLESS_ROWS = 10_000;
/** For the rows to change after a click that started no request, and after one that did. */
const NO_REQUEST_MS = 4000;
const AFTER_REQUEST_MS = 1000;

export interface TableRequest {
  next?: string;
  limit?: number;
  /** As `performance.now()` counts. */
  deadline: number;
}

export interface TableReading extends Table {
  /** Why the end was not reached, if it was not. */
  reason?: string;
}

/** Thrown where the rows end early. What was read until then is the result. */
class Incomplete extends Error {}

/** Reads a table through all its pages. */
export class TableReader {
  readonly #pages: TablePage[] = [];
  /** Of each page, to tell when the pager leads in a circle. */
  readonly #seen = new Set<number | bigint>();
  readonly #requests: DataRequests;
  #facts?: TableFacts;
  #count = 0;
  #earlierBlanks = 0;
  #limit: number;
  #next?: string;

  constructor(
    readonly action: Action,
    readonly table: ChosenTable,
    readonly request: TableRequest,
  ) {
    this.#requests = new DataRequests(table.frame.cdp);
    this.#limit = request.limit ?? DEFAULT_ROWS;
    this.#next = request.next;
  }

  async read(): Promise<TableReading> {
    using _ = this.#requests;
    let reason: string | undefined;
    try {
      if (this.#next && refIn(this.#next) !== undefined) this.#next = await this.#withoutRef(this.#next);
      this.#pages.push({ names: new Map(), rows: [] });
      await this.#readPage();
      this.#seen.add(this.#fingerprint());
      for (let clicks = 0; await this.#turnPage(clicks); ) clicks++;
      this.#checkEnd();
    } catch (error) {
      this.action.signal.throwIfAborted();
      const isLate = error instanceof ErrandError && error.kind === "failed" && this.#count > 0;
      if (!(error instanceof Incomplete || isLate)) throw error;
      reason = error.message;
    }
    if (!this.action.tab.dialog) await this.table.frame.call("endTable").catch(unlessGone);
    return { ...assemble(this.#pages, this.#limit), reason };
  }

  /** A ref would not outlast the first page. */
  async #withoutRef(ref: string): Promise<string> {
    const targets = this.action.targets ?? {};
    await resolve({ ...this.action, targets }, ref, "click", "next");
    return targets.next ?? ref;
  }

  get #page(): TablePage {
    return this.#pages.at(-1) as TablePage;
  }

  #fingerprint(): number | bigint {
    return Bun.hash([this.#facts?.position?.text, ...this.#page.rows.map(rowText)].join("\n"));
  }

  async #settle(): Promise<void> {
    const { tab, signal } = this.action;
    await this.#requests.answered(signal);
    await settle(tab, signal);
    if (!this.#requests.isBusy) return;
    await this.#requests.answered(signal);
    await settle(tab, signal);
  }

  /** Adds to the last page, until it has no more rows. */
  async #readPage(): Promise<void> {
    const { frame } = this.table;
    for (let waited = false; ; ) {
      this.action.signal.throwIfAborted();
      const slice: TableSlice = await frame.call("readTable", { waited, failed: Boolean(this.#requests.failure) });
      for (const row of slice.rows) this.#page.rows.push(row);
      this.#count += slice.rows.length;
      this.#page.names = new Map(slice.names);
      if (slice.isEndless)
        this.#limit = this.request.limit ?? Math.max(DEFAULT_ENDLESS_ROWS, this.#count - slice.rows.length);
      if (slice.problem) throw new Incomplete(this.#requests.failure ?? slice.problem);
      if (!slice.pause) break;
      // A new page may turn out to repeat the last, and then counts once.
      const counted = this.#page.rows.length > 0 && this.#mayRepeat() ? this.#page.rows.length : this.#count;
      if (counted > this.#limit) this.#stopAtLimit();
      if (performance.now() > this.request.deadline) throw new Incomplete("The task's time was running out.");
      waited = slice.pause === "settle" || this.#requests.isBusy;
      if (waited) await this.#settle();
    }
    this.#facts = await frame.call("tableFacts");
  }

  #stopAtLimit(): never {
    throw new Incomplete(`It has more than ${this.#limit} rows. A higher limit gives more.`);
  }

  #mayRepeat(): boolean {
    const [first, before] = [this.#page.rows[0], this.#pages.at(-2)?.rows[0]];
    return first !== undefined && before !== undefined && rowText(first) === rowText(before);
  }

  /** Clicks the next-page control, and reads what it brings. False at the end. */
  async #turnPage(clicks: number): Promise<boolean> {
    if (this.#count > this.#limit) this.#stopAtLimit();
    if (!this.#next) return false;
    this.#checkRequests();
    const { action } = this;
    const { tab } = action;
    const { frame } = this.table;
    const control = await frame.call("setNextTarget", parseQuery(this.#next, "click"));
    if (control === "gone" && clicks === 0 && !this.#isConfirmed()) {
      throw new Incomplete(`Nothing on the page matches next: ${JSON.stringify(this.request.next)}.`);
    }
    if (control === "gone" || control === "off") return false;

    const before = { documents: tab.navigations.documents, requests: this.#requests.count, world: await frame.world() };
    this.#requests.failure = undefined;
    tab.owner.requests.begin(() => action.summary);
    await tab.begin();
    await clickOn(action, { frame, slot: "other", label: control.label }, `Clicked ${control.label}.`).catch(
      (error) => {
        if (!(error instanceof DocumentGone)) throw error;
      },
    );
    for (let since: number | undefined; ; ) {
      await this.#settle();
      since ??= performance.now();
      if (tab.loadError) throw new Incomplete(tab.loadError.message);
      const status = tab.navigations.documents === before.documents ? 0 : (tab.response?.status ?? 0);
      if (status >= 400) throw new Incomplete(`Page ${clicks + 2} failed: the server answered HTTP ${status}.`);
      const found = await this.#readNextPage();
      if (found === "more") return true;
      this.#checkRequests();
      const reloaded = (await frame.world()) !== before.world;
      const asked = reloaded || this.#requests.count > before.requests;
      if (found === "repeated" || this.#isConfirmed() || (reloaded && found === "nothing")) return false;
      if (performance.now() - since < (asked ? AFTER_REQUEST_MS : NO_REQUEST_MS)) await frame.call("nextChange", 250);
      else if (found === "gone") throw new Incomplete(`Page ${clicks + 2} has no such table: ${tab.url}`);
      else if (asked || typeof (await frame.call("setNextTarget", parseQuery(this.#next, "click"))) === "string") {
        // The page was asked, and had no more.
        if (this.#facts) this.#facts.next = undefined;
        return false;
      } else throw new Incomplete(`A click on ${control.label} changed nothing, so this may be the last page.`);
    }
  }

  async #readNextPage(): Promise<"more" | "nothing" | "repeated" | "gone"> {
    const { frame, identity } = this.table;
    await discover(frame);
    const [count, previous, facts] = [this.#count, this.#page, this.#facts];
    const found = await frame.call("continueTable", identity, facts?.position?.text);
    if (found === "gone") return "gone";
    if (found === "same") {
      await this.#readPage();
      return this.#count > count ? "more" : "nothing";
    }
    this.#earlierBlanks += facts?.blankRows ?? 0;
    this.#pages.push({ names: new Map(), rows: [] });
    await this.#readPage();
    const { rows } = this.#page;
    const fingerprint = this.#fingerprint();
    if (rows.length === 0 || this.#seen.has(fingerprint)) {
      this.#pages.pop();
      this.#count = count;
      const isOld = rows.length > 0;
      // The pager of a page that came round again says nothing of the end.
      if (isOld) this.#facts = facts && { ...facts, next: undefined };
      return isOld && !startsWith(rows, previous.rows) ? "repeated" : "nothing";
    }
    this.#seen.add(fingerprint);
    // "Load more" may draw the whole list again.
    if (rows.length > previous.rows.length && startsWith(rows, previous.rows)) {
      this.#pages.splice(-2, 1);
      this.#count -= previous.rows.length;
    }
    return "more";
  }

  /** The page itself says that these are all. */
  #isConfirmed(): boolean {
    const { position, declaredRows } = this.#facts ?? {};
    return position ? position.isLast : declaredRows !== undefined && !this.#facts?.next && this.#count >= declaredRows;
  }

  #checkRequests(): void {
    const { failure } = this.#requests;
    if (failure && !this.#isConfirmed()) throw new Incomplete(failure);
  }

  #checkEnd(): void {
    const { position, declaredRows = 0, blankRows = 0, next } = this.#facts ?? {};
    this.#checkRequests();
    const advice = next && next !== this.request.next ? ` Give next: ${JSON.stringify(next)}.` : "";
    if (position && !position.isLast) throw new Incomplete(`The page says ${JSON.stringify(position.text)}.${advice}`);
    if (this.#count + blankRows + this.#earlierBlanks < declaredRows) {
      throw new Incomplete(`The grid says that it has ${declaredRows} rows.${advice}`);
    }
    if (advice && !position?.isLast) throw new Incomplete(`It seems to have more pages.${advice}`);
  }
}

function startsWith(rows: TablePage["rows"], start: TablePage["rows"]): boolean {
  return start.every((row, at) => rowText(row) === rowText(rows[at] ?? []));
}
