import { withoutTokens } from "../../core/credentials.ts";
import type { PageEvent } from "../../core/page.ts";
import type { Write } from "../../core/receipt.ts";
import type { Observation } from "../page/effects.ts";
import { ChangeSignal } from "../tab/change-signal.ts";
import { type Action, type Entry, endpointOf, type Input, isOpen, isUnrelatedRead, seen } from "./entries.ts";
import { messagesOf } from "./messages.ts";
import { type Finding, outcomeOf, type Verdict } from "./outcome.ts";
import { carries, isDistinctive, receiptFields, withoutPasswords } from "./payload.ts";
import { hasFailed, isAccepted, isUnlikelyWork, isWrite, rolesOf } from "./roles.ts";

const KEPT_ACTIONS = 30;
const KEPT_ENTRIES = 300;
const KEPT_INPUTS = 50;
const KEPT_SHAPES = 500;
const KEPT_REFUSALS = 20;
const MESSAGE_CHARS = 500;
const LOGGED_ENTRIES = 30;

/** Receives the ledger's writes and warnings. */
export interface LedgerListener {
  mask(text: string): string;
  wrote(write: Write): void;
  warn(text: string): void;
}

export interface ActionSpec extends Pick<Action, "kind" | "step"> {
  summary?: Action["summary"];
  inputs?: Input[];
}

interface Reported {
  findings: Set<string>;
  /** By entry, as last reported. */
  writes: Map<Entry, Write>;
}

/** Records what each action in one browser context caused, and reports each conclusion once. */
export class Ledger {
  readonly changed = new ChangeSignal();
  /** Oldest first, so the last is the current action. */
  actions: Action[] = [];
  /** When an entry that an action may have caused last began or ended. */
  lastChangeAt = Number.NEGATIVE_INFINITY;
  /** Called whenever an entry is added or changes. */
  readonly observers = new Set<(entry: Entry, isNew: boolean) => void>();
  /** While set, uncertain findings are not reported, because an `expect` may come next and resolve them. */
  holdsDoubts = false;
  #lastId = 0;
  readonly #reported = new WeakMap<Action, Reported>();
  readonly #owners = new WeakMap<Entry, Action>();
  readonly #unpublished = new Set<Action>();
  /** The findings that `takeEvents` has not returned yet, by action. */
  readonly #unreported = new Map<Action, Finding[]>();
  readonly #newWrites = new Map<string, Write>();
  readonly #passwords = new Set<string>();
  /** The endpoint and field names of each write that a page has sent with no action to cause it. */
  readonly #idleShapes = new Set<string>();
  #refusals: string[] = [];
  readonly #unrelatedErrors: string[] = [];

  constructor(private readonly listener: LedgerListener) {}

  get current(): Action | undefined {
    return this.actions.at(-1);
  }

  /** The latest action that sent input, in this tab or in any. */
  lastActing(tabId?: string): Action | undefined {
    return this.actions.findLast((action) => action.kind !== "passive" && (tabId ?? action.tabId) === action.tabId);
  }

  /** The action under way has sent data somewhere, or asked for a download. */
  get sentAnything(): boolean {
    return Boolean(this.current && rolesOf(this.current).some(({ role }) => role === "work" || role === "side"));
  }

  /** The writes and downloads that have no answer yet, including those that have timed out. */
  get unanswered(): { entry: Entry; earlier?: boolean }[] {
    return this.actions.flatMap((action) =>
      rolesOf(action).flatMap(({ entry, role }) => {
        const mayStayOpen = entry.kind === "socket" || isUnlikelyWork(entry);
        const isDue = role === "work" && entry.answeredAt === undefined && entry.endedAt === undefined && !mayStayOpen;
        return isDue ? { entry, earlier: action.earlier } : [];
      }),
    );
  }

  /** An `outcome-unknown` event for each unanswered write or download of this turn. */
  unansweredEvents(): PageEvent[] {
    return this.unanswered.flatMap(({ entry: { method, url }, earlier }) =>
      earlier ? [] : this.#masked({ type: "outcome-unknown", method, url, reason: "no answer has come" }),
    );
  }

  begin(tab: { id: string; url: string }, { inputs = [], summary = () => undefined, ...spec }: ActionSpec): Action {
    this.publish();
    const action: Action = {
      ...spec,
      id: ++this.#lastId,
      tabId: tab.id,
      url: tab.url,
      since: performance.now(),
      summary,
      inputs: spec.kind === "passive" ? [] : [...this.#unsavedInputs(tab.id), ...inputs].slice(-KEPT_INPUTS),
      ownInput: inputs[0],
      entries: [],
      observations: new Map(),
      alerts: [],
      knownText: [],
      earlierRefusals: this.#refusals,
      unrelatedErrors: this.#unrelatedErrors,
    };
    const [last, oldest] = [this.lastActing(), this.actions.length - KEPT_ACTIONS];
    if (last && spec.kind !== "passive") last.followed = true;
    const isNeeded = (old: Action): boolean =>
      old === last || old.entries.some((entry) => isOpen(entry) && entry.cause !== "page");
    // Every wait scans all actions, so drop those that can cause nothing more.
    this.actions = this.actions.filter(
      (old, at) =>
        (at >= oldest && old.kind !== "passive" && !old.closed) || (at >= oldest - KEPT_ACTIONS && isNeeded(old)),
    );
    this.actions.push(action);
    return action;
  }

  /** The values entered into the tab's document since its last save. */
  #unsavedInputs(tabId: string): Input[] {
    const last = this.lastActing(tabId);
    if (!last || last.inputsGone) return [];
    const saved = outcomeOf(last).verdicts.some(
      ({ entry, outcome }) => outcome === "accepted" && entry.carried.some(({ file }) => !file),
    );
    return last.kind === "commit" && saved ? [] : last.inputs;
  }

  /** `actionId` is set when the page's tracker knows which action caused the request. */
  add(facts: Omit<Entry, "carried" | "since">, actionId?: number): Entry | undefined {
    const named = this.actions.find(({ id, closed }) => id === actionId && !closed);
    const cause = facts.cause === "action" && actionId !== undefined && !named ? "page" : facts.cause;
    const acting = cause === "load" || facts.kind === "asset" ? undefined : this.lastActing();
    // A queue of saves that an earlier action started may go on to send a later action's input.
    const isLater = (input: Input): boolean =>
      !named?.inputs.includes(input) && isDistinctive(input) && carries(facts.payload, facts.url, input);
    const action =
      (facts.payload && acting?.inputs.some(isLater) ? undefined : named) ??
      (acting && !acting.closed && (facts.kind !== "page" || facts.method !== "GET") ? acting : this.current);
    if (!action) return undefined;
    const entry: Entry = { ...facts, cause, carried: [], since: performance.now() };
    if (action.closed && cause !== "load" && facts.kind !== "page" && facts.kind !== "download") entry.cause = "page";
    const shape = `${endpointOf(entry)} ${entry.payload?.fields.map(([name]) => name) ?? ""} ${entry.kind === "socket" ? entry.payload?.letters.replace(/\d/g, "") : ""}`;
    entry.sentWhenIdle = this.#idleShapes.has(shape);
    const isBackground = entry.cause === "page" || entry.cause === "load" || action.kind === "passive" || action.closed;
    if (isBackground && isWrite(entry) && this.#idleShapes.size < KEPT_SHAPES) this.#idleShapes.add(shape);
    if (action.entries.length >= KEPT_ENTRIES) this.#prune(action);
    action.entries.push(entry);
    this.#owners.set(entry, action);
    for (const observer of this.observers) observer(entry, true);
    this.update(entry, { payload: entry.payload });
    return entry;
  }

  /** Drops old entries that have ended. It publishes first, so that their writes are already in the receipt. */
  #prune(action: Action): void {
    this.publish();
    const isKept = (entry: Entry, at: number): boolean =>
      at >= action.entries.length - KEPT_ENTRIES / 3 ||
      entry.endedAt === undefined ||
      (hasFailed(entry) && isWrite(entry) && at < KEPT_ENTRIES / 2);
    action.entries = action.entries.filter(isKept);
  }

  update(entry: Entry, facts: Partial<Entry>): void {
    const action = this.#owners.get(entry) as Action;
    Object.assign(entry, facts);
    if ("payload" in facts) this.#match(entry, action);
    if (facts.reply?.message && facts.reply.says === "no" && isUnrelatedRead(entry)) {
      if (this.#unrelatedErrors.push(facts.reply.message) > KEPT_REFUSALS) this.#unrelatedErrors.shift();
      this.touch(this.lastActing() ?? action);
    }
    for (const observer of this.observers) observer(entry, false);
    if (entry.cause === "action" && !entry.poll && isWrite(entry)) this.lastChangeAt = performance.now();
    if (entry.cause === "page" && entry.carried.length === 0 && entry.kind !== "page") this.changed.notify();
    else this.touch(action);
  }

  #match(entry: Entry, { inputs, closed }: Action): void {
    if (isWrite(entry) && !closed) entry.carried = inputs.filter((input) => carries(entry.payload, entry.url, input));
  }

  /** Something about the action has changed. */
  touch(action: Action): void {
    if (this.#unpublished.size === 0) setImmediate(() => this.publish());
    this.#unpublished.add(action);
    this.changed.notify();
  }

  observe(observation: Observation): void {
    const action =
      this.actions.find(({ id }) => id === observation.action) ?? (observation.blank ? this.current : undefined);
    if (!action || action.closed) return;
    action.observations.set(observation.document, observation);
    const [input, { search, password } = {}] = [action.ownInput, observation.edited];
    if (input && action.kind === "edit" && observation.edited) {
      Object.assign(input, { search }, password && { text: password, password: true });
      if (password) this.#passwords.add(password);
      for (const entry of action.entries) this.#match(entry, action);
    }
    this.#unpublished.add(action);
  }

  /** Called when a frame loads a new document, or when the main frame changes its route. */
  moved(tabId: string, { url, main, newDocument }: { url: string; main: boolean; newDocument: boolean }): void {
    const [own, action] = [this.lastActing(tabId), this.lastActing()];
    if (own && main && newDocument) own.inputsGone = true;
    if (!action || action.closed) return;
    action.newDocuments ||= newDocument;
    if (!main || (own !== action && action.waited)) return;
    if (newDocument || url.replace(/\?[^#]*/, "") !== action.url.replace(/\?[^#]*/, "")) action.ledTo = url;
    action.navigated ||= newDocument && own === action;
    // These observations were about the previous document.
    const gone = { left: true, showsSignIn: false, busy: false, invalid: undefined, standing: [] };
    for (const observation of newDocument && own === action ? action.observations.values() : [])
      Object.assign(observation, gone);
    this.touch(action);
  }

  alerted(message: string): void {
    const action = this.lastActing();
    if (!action || action.closed || action.alerts.length >= KEPT_REFUSALS) return;
    action.alerts.push(message.slice(0, MESSAGE_CHARS));
    this.touch(action);
  }

  /** Marks these entries as timed out. */
  expire(entries: Entry[], limitMs: number): void {
    for (const entry of entries) if (isOpen(entry)) this.update(entry, { expiredAfter: limitMs / 1000 });
  }

  /** The tab's page is being left, or the task is ending. */
  close(tabId?: string): void {
    for (const action of this.actions) {
      if (action.closed || action.kind === "passive" || (tabId ?? action.tabId) !== action.tabId) continue;
      action.closed = action.waited = true;
      this.touch(action);
    }
  }

  /** Called when an `expect` passes, which resolves any doubt about the action before it. */
  confirm(): void {
    const action = this.lastActing();
    if (!action) return;
    action.confirmed = true;
    this.touch(action);
  }

  /** Failures from an earlier turn must not fail this one. */
  newTurn(): void {
    for (const action of this.actions) action.earlier = true;
    for (const action of this.#unreported.keys()) action.earlier = true;
  }

  /** Works out the outcome of each action that has changed, and reports its writes and warnings. */
  publish(): void {
    for (const action of this.#unpublished) {
      this.#unpublished.delete(action);
      const { findings, verdicts, warnings } = outcomeOf(action);
      const reported = this.#reported.getOrInsertComputed(action, () => ({ findings: new Set(), writes: new Map() }));
      const unreported = findings.filter(({ key }) => !reported.findings.has(key));
      if (unreported.length > 0) this.#unreported.set(action, unreported);
      else this.#unreported.delete(action);
      if (action.earlier) continue;
      const dropped = action.entries.filter(
        (entry) => reported.writes.has(entry) && !verdicts.some((it) => it.entry === entry),
      );
      for (const verdict of [...verdicts, ...dropped.map((entry): Verdict => ({ entry, outcome: "read" }))])
        this.#report(verdict, action, reported);
      for (const text of action.waited ? warnings : []) {
        if (!reported.findings.has(text)) this.listener.warn(this.mask(text));
        reported.findings.add(text);
      }
    }
  }

  #report({ entry, outcome, message, signsIn }: Verdict, action: Action, reported: Reported): void {
    const known = reported.writes.get(entry);
    if (!known && outcome === "read") return;
    // Until the page has said what kind of field was typed into, its value may be a password.
    const isSafe = action.kind !== "edit" || action.waited || seen(action, "edited");
    const write: Write = {
      id: known?.id ?? crypto.randomUUID(),
      step: action.step,
      method: entry.method,
      url: this.mask(isSafe ? withoutTokens(entry.url) : (entry.url.split("?")[0] as string)).slice(0, 2000),
      status: entry.status,
      fields: known?.fields ?? (isSafe && entry.payload ? receiptFields(entry.payload, this.mask) : undefined),
      message: message ? this.mask(message).slice(0, MESSAGE_CHARS).toWellFormed() : undefined,
      outcome,
      signsIn,
    };
    if (Bun.deepEquals(known, write)) return;
    reported.writes.set(entry, write);
    this.#newWrites.set(write.id, write);
    if (this.#newWrites.size > KEPT_ENTRIES) this.#newWrites.delete(this.#newWrites.keys().next().value as string);
    this.listener.wrote(write);
  }

  readonly mask = (text: string): string => withoutPasswords(this.listener.mask(text), this.#passwords);

  /** The writes that are new or have changed since the last call. */
  takeWrites(): Write[] {
    this.publish();
    const writes = [...this.#newWrites.values()].filter(({ outcome }) => outcome !== "read");
    this.#newWrites.clear();
    return writes;
  }

  /** Returns the findings that are not reported yet. Those that `only` rejects stay for a later call. */
  takeEvents(only?: (event: PageEvent) => boolean): PageEvent[] {
    this.publish();
    return [...this.#unreported].flatMap(([action, findings]) => {
      const eventOf = ({ event }: Finding): PageEvent => (action.earlier ? { ...event, fatal: false } : event);
      const taken = findings.filter(
        (finding) => !(this.holdsDoubts && finding.doubt && !action.earlier) && (only?.(eventOf(finding)) ?? true),
      );
      for (const { key } of taken) this.#reported.get(action)?.findings.add(key);
      if (taken.length === findings.length) this.#unreported.delete(action);
      else
        this.#unreported.set(
          action,
          findings.filter((finding) => !taken.includes(finding)),
        );
      if (taken.length > 0)
        this.#refusals = [...this.#refusals, ...messagesOf(action, "error", "maybe").map(({ text }) => text)].slice(
          -KEPT_REFUSALS,
        );
      return taken.slice(0, 5).map((finding) => this.#masked(eventOf(finding)));
    });
  }

  #masked(event: PageEvent): PageEvent {
    const texts = Object.entries(event).flatMap(([key, value]) =>
      typeof value === "string" && key !== "type"
        ? [[key, this.mask(key === "url" ? withoutTokens(value) : value)]]
        : [],
    );
    return { ...event, ...Object.fromEntries(texts) };
  }

  /** For a trace: what became of each request of an action, and why it was waited for or ignored. */
  logOf(action: Action): string[] {
    const judged = rolesOf(action).filter(({ entry }) => entry.kind !== "asset");
    const shown =
      judged.length > LOGGED_ENTRIES
        ? judged.filter(({ role }, at) => role === "work" || at < LOGGED_ENTRIES / 2)
        : judged;
    return shown.slice(0, LOGGED_ENTRIES).map(({ entry, role, why }) => {
      const { method, url, status, error, lost } = entry;
      const end = status ?? error ?? lost ?? (isAccepted(entry) ? "answered" : "open");
      const verb =
        role === "work" || role === "replaced" || (role === "read" && !entry.poll && !entry.endless)
          ? "waited for"
          : "ignored";
      return `${method} ${this.mask(withoutTokens(url)).slice(0, 200)} (${end}): ${verb}, since ${why}`;
    });
  }
}
