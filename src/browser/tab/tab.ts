import type { CDPSession } from "puppeteer-core";
import { webAddress } from "../../core/addresses.ts";
import { ErrandError } from "../../core/error.ts";
import type { PageResult } from "../../core/page.ts";
import { webUrl } from "../../net/rules.ts";
import type { WriteGate } from "../guard/write-gate.ts";
import type { ActionSpec, Ledger } from "../ledger/ledger.ts";
import type { NetworkWatch } from "../ledger/network.ts";
import { hasEvidence } from "../ledger/roles.ts";
import type { SocketWatch } from "../ledger/sockets.ts";
import type { Workers } from "../ledger/workers.ts";
import type { RequestLog } from "../logs/requests.ts";
import type { ActionStart } from "../page/settle.ts";
import type { PendingWork } from "../page/tracker/channel.ts";
import { discover } from "./discover.ts";
import { DialogOpen, loadFailure } from "./errors.ts";
import type { Frame } from "./frame.ts";
import { Frames } from "./frames.ts";
import { Input } from "./input.ts";
import { type DocumentResponse, NavigationTracker } from "./navigation-tracker.ts";
import { type BrokenReason, PageWatchdog } from "./page-watchdog.ts";
import { settle, type Wait } from "./settle.ts";
import { TIMEOUTS, type TimeoutSettings } from "./timeouts.ts";

/** An address as people type it. What is no web address is refused, with the reason. */
export function urlOf(address: string, page = ""): string {
  const typed = address.trim();
  if (isPath(typed)) {
    if (/^https?:/.test(page)) return urlOf(new URL(typed, page).href);
    throw new ErrandError("invalid", `${typed} is a path, and no page is open. Give a whole URL.`, { field: "url" });
  }
  if (typed === "about:blank") return typed;
  const url = webUrl(webAddress(typed)?.href ?? (URL.canParse(typed) ? typed : `https://${typed}`));
  return /^https?:\/\//i.test(typed) ? typed : url.href;
}

/** Snapshots give a link within the page's own site by its path. */
export function isPath(address: string): boolean {
  return /^\s*\.{0,2}\/(?![/\\])/.test(address);
}

/** What a tab needs from the browser context that owns it. */
export interface TabOwner {
  /** Gives the address without its user name and password, which then answer its origin's HTTP challenges. */
  takeLogin(url: URL): Promise<string>;
  /** The next ref's number. It only grows, through every tab, parking and crash of one context. */
  readonly refs: { next: number };
  /** Each context has a clipboard of its own, which holds text. */
  clipboard?: string;
  readonly ledger: Ledger;
  readonly requests: RequestLog;
  readonly network: NetworkWatch;
  readonly sockets: SocketWatch;
  readonly workers: Workers;
  readonly writes: WriteGate;
  readonly timeouts: TimeoutSettings;
  readonly onError: (error: unknown) => undefined;
  /** The tab that actions go to, which a popup or a closing window changes. */
  currentTab(): Promise<Tab>;
  /** Why the egress decision refused this address, or could not reach it, if that is what happened. */
  whyUnreachable(url: string): Error | undefined;
}

export const WATCHED: Wait = { moment: "action", limitMs: TIMEOUTS.settle, unattended: false };

export interface SeenPage {
  document: number;
  url: string;
  title: string;
  lines: string[];
  /** While a modal dialog hides the page, what was seen of that before. */
  behindModal?: SeenPage;
  /** The page after a later action, of which the caller was told only briefly. */
  since?: SeenPage;
}

/** One page, over its raw CDP session. */
export class Tab {
  readonly navigations: NavigationTracker;
  readonly watchdog: PageWatchdog;
  readonly frames: Frames;
  /** As of the last snapshot or action. */
  title = "";
  /** The page as the caller last saw it, for the next action's changes. */
  lastSnapshot?: SeenPage;
  /** The tab whose action opened it, and which its own actions may set to work. */
  opener?: Tab;
  /** How the action under way waits. */
  wait = WATCHED;
  unfinished?: { work: PendingWork[]; commits: number } = { work: [], commits: 0 };
  /** The last wait ended before the page's `load` event. */
  loading = false;
  readonly #ready: Promise<unknown>;

  /** Sends its set-up commands, then lets a target that waits for the debugger run. */
  constructor(
    readonly cdp: CDPSession,
    readonly targetId: string,
    readonly owner: TabOwner,
    popup: boolean,
  ) {
    this.navigations = new NavigationTracker(targetId);
    const { navigations } = this;
    const { network, sockets, workers, timeouts, onError } = owner;
    this.watchdog = new PageWatchdog(cdp, {
      navigations,
      timeouts,
      owner,
      onError,
      gone: () => network.documentGone(navigations),
    });
    this.frames = new Frames(cdp, targetId, this.watchdog, {
      frame(session) {
        network.listen(session, navigations);
        sockets.listen(session, navigations);
        navigations.listen(session);
      },
      worker: (session, target) => workers.adopt(session, target, navigations),
    });
    cdp.on("Page.javascriptDialogOpening", () => this.dialog && this.dismissIfBehind().catch(this.owner.onError));
    // A popup answers none of them until its first document has arrived, so only a navigation waits for this.
    this.#ready = Promise.all([cdp.send("Inspector.enable"), this.frames.adopt(cdp, popup)]).catch(this.owner.onError);
  }

  get url(): string {
    return this.navigations.url;
  }

  /** Grows with each navigation and dialog. */
  get version(): number {
    return this.navigations.moves + this.watchdog.dialogCount;
  }

  /** The main document's response. */
  get response(): DocumentResponse | undefined {
    return this.navigations.response;
  }

  /** Why the tab is of no further use. Its owner replaces it. */
  get broken(): BrokenReason | undefined {
    return this.watchdog.broken;
  }

  /** The dialog that blocks the page. */
  get dialog(): PageResult["dialog"] {
    const { dialog } = this.watchdog;
    return dialog && { type: dialog.type, message: dialog.message, defaultPrompt: dialog.defaultPrompt };
  }

  /** Why the main document did not load, if it did not. An error status with no body is left to `response`. */
  get loadError(): Error | undefined {
    const { failure } = this.navigations;
    if (!failure || failure.errorText.includes("HTTP_RESPONSE_CODE")) return undefined;
    return this.owner.whyUnreachable(failure.url) ?? loadFailure(failure.url, failure.errorText);
  }

  /** For an empty tab that waits for its first page, which then comes sooner. */
  warmUp(): void {
    this.#ready
      .then(() => (this.navigations.actions === 0 ? this.frames.main.call("warmUp") : undefined))
      .catch(this.owner.onError);
  }

  /** A dialog in a tab that is not current would stop every tab of its process, where nobody could answer it. */
  async dismissIfBehind(): Promise<void> {
    const current = await this.owner.currentTab();
    if (!this.dialog || current === this) return;
    const text = `Another tab's ${this.dialog.type} dialog asked "${this.dialog.message}", and was dismissed.`;
    current.watchdog.noteClosed({ type: "notice", text });
    await this.watchdog.answerDialog(false);
  }

  input(signal?: AbortSignal): Input {
    return new Input(this.cdp, this.watchdog, signal);
  }

  /** From here until `end`, what the page starts is taken to be an action's doing. */
  async begin(spec: ActionSpec): Promise<void> {
    const { ledger, sockets } = this.owner;
    const last = ledger.lastActing(this.targetId);
    const settled = !last || last.closed || hasEvidence(last);
    const action = ledger.begin(this.navigations, spec);
    action.socketClosed = sockets.isDisconnected(this.navigations);
    const before = await this.#watch({ id: action.id, passive: spec.kind === "passive", settled });
    action.knownText = before.flatMap((frame) => frame?.knownText ?? []);
    action.onSignIn = before.some((frame) => frame?.showsSignIn);
  }

  #watch(start: ActionStart): Promise<({ knownText: number[]; showsSignIn: boolean } | undefined)[]> {
    this.navigations.begin();
    this.navigations.acted ||= !start.passive;
    if (this.opener) this.opener.#watch(start).catch(this.owner.onError);
    return this.frames.inEach((frame) => frame.call("begin", start));
  }

  end(): void {
    // The action goes on once its dialog is answered.
    if (this.dialog) return;
    this.opener?.end();
    this.frames.inEach((frame) => frame.call("end")).catch(this.owner.onError);
  }

  /** The one way to open an address: starts to load it, and waits for its server. A dialog that was open is turned down. */
  async navigate(address: string, signal: AbortSignal): Promise<void> {
    const url = await this.owner.takeLogin(new URL(urlOf(address)));
    if (this.dialog) await this.watchdog.answerDialog(false);
    await this.watchdog.guard(this.#ready);
    // Within one document, it is the page's script that does the work.
    if (url.includes("#")) await this.begin({ kind: "passive" });
    else {
      this.navigations.begin();
      this.owner.ledger.begin(this.navigations, { kind: "passive" });
    }
    signal.throwIfAborted();
    this.navigations.endNavigation();
    this.navigations.expectNavigation(url);
    const { errorText, loaderId, isDownload } = await this.watchdog.guard(this.cdp.send("Page.navigate", { url }));
    if (!loaderId || (errorText === "net::ERR_ABORTED" && !isDownload)) this.navigations.endNavigation();
    if (errorText === "net::ERR_ABORTED" && !isDownload) {
      throw new ErrandError("failed", `${url} gave no page to show (net::ERR_ABORTED), so the tab is where it was.`);
    }
  }

  /** Navigates and settles, where no tool is called. Throws if no document arrives. */
  async open(url: string, signal: AbortSignal): Promise<void> {
    try {
      await this.navigate(url, signal);
      await settle(this, signal, WATCHED);
    } catch (error) {
      if (!(error instanceof DialogOpen)) throw error;
    }
    this.end();
    this.navigations.takeErrorStatus();
    const { loadError } = this;
    if (loadError) throw loadError;
  }

  /** The visible page as one HTML document: shadow roots and frames in place, links absolute. */
  async html(): Promise<string> {
    const htmlOf = async (frame: Frame): Promise<string> => {
      await discover(frame, { listeners: false });
      const parts = (await frame.call("visibleHtml")).split(/<!--frame (\w+)-->/);
      const inner = (id: string): Promise<string | undefined> | undefined => {
        const child = this.frames.get(id);
        return child && this.frames.ifResponsive(child, htmlOf);
      };
      return (await Promise.all(parts.map((part, at) => (at % 2 ? inner(part) : part)))).join("");
    };
    return `<html><body>${await htmlOf(this.frames.main)}</body></html>`;
  }

  /** Runs a self-contained function in the main frame's isolated world. Arguments and result are JSON. */
  async evaluate<Args extends unknown[], Result>(
    run: (...args: Args) => Result,
    ...args: Args
  ): Promise<Awaited<Result>> {
    const values = args.map((value) => ({ value }));
    return (await this.frames.main.run(String(run), values)).value;
  }
}
