import type { CDPSession, Protocol } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import type { PageEvent } from "../../core/page.ts";
import { within } from "../../core/time.ts";
import { DialogOpen } from "./errors.ts";
import type { Navigation } from "./navigation-tracker.ts";
import { TIMEOUTS, type TimeoutSettings } from "./timeouts.ts";

const KEPT_ALERTS = 5;
const ENDLESS_ALERTS = 30;
const RECHECK_MS = 1000;
const SPINNING_CHECKS = 4;
const RESPONSIVE_CHECKS = 5;

export type BrokenReason = "crashed" | "hung" | "closed" | "lost";

const BROKEN_MESSAGES: Record<BrokenReason, string> = {
  crashed: "The tab crashed. The next action gets a new tab; open the page again.",
  hung: "The page hung: it stopped responding. The next action gets a new tab; open the page again.",
  closed: "The tab was closed.",
  lost: "Chromium stopped, and the page was lost. Try again.",
};

function brokenError(how: BrokenReason): ErrandError {
  return new ErrandError(how === "lost" ? "unavailable" : "failed", BROKEN_MESSAGES[how]);
}

interface WatchedTab {
  navigations: { main?: Navigation };
  timeouts: TimeoutSettings;
  owner: { writes: { isHolding: boolean; resumedAt: number } };
  /** No answer to the page's requests can come any more. */
  gone(): void;
  onError(error: unknown): undefined;
}

/** Keeps every wait on a page from lasting for ever: through dialogs, crashes, endless scripts and silent servers. */
export class PageWatchdog {
  broken?: BrokenReason;
  dialog?: Protocol.Page.JavascriptDialogOpeningEvent;
  dialogCount = 0;
  /** Nothing on the page is wanted, so its leave-page warning is not heeded. */
  discardsPage = false;
  lastWasAlert = false;
  /** Dialogs that were closed at once, and have not been reported yet. Alerts are, since they ask nothing. */
  readonly closedDialogs: PageEvent[] = [];
  #alertRun = 0;
  readonly #waiting = new Set<(error: Error) => void>();

  constructor(
    private readonly cdp: CDPSession,
    private readonly tab: WatchedTab,
  ) {
    cdp.on("Inspector.targetCrashed", () => this.#break("crashed"));
    cdp.connection()?.on("sessiondetached", this.#onDetached);
    cdp.on("Page.javascriptDialogOpening", (dialog) => this.#opened(dialog));
    cdp.on("Page.javascriptDialogClosed", () => {
      this.dialog = undefined;
    });
  }

  /** For `catch`, where a page that has gone is expected. Any other error is logged. */
  readonly onError = (error: unknown): undefined => this.tab.onError(error);

  /** Throws if the page cannot answer now. */
  check(): void {
    if (this.cdp.detached) this.broken ??= "closed";
    if (this.broken) throw brokenError(this.broken);
    if (this.dialog) throw new DialogOpen(this.dialog);
  }

  /** Settles as `work` does, or rejects as soon as it is clear that it will not. */
  async guard<T>(work: Promise<T>, timeoutMs: number = TIMEOUTS.response): Promise<T> {
    const { promise: stopped, reject: stop } = Promise.withResolvers<never>();
    const started = performance.now();
    let over = false;
    let responsiveChecks = 0;
    const overdue = async (): Promise<void> => {
      // Chromium holds back calls to a page while its next document is on the way.
      const { navigations, timeouts, owner } = this.tab;
      const { isHolding, resumedAt } = owner.writes;
      if (isHolding) {
        timer = setTimeout(overdue, RECHECK_MS);
        return;
      }
      const navigation = navigations.main;
      const limitMs = navigation?.writes ? Math.max(timeouts.writeMs, timeouts.navigationMs) : timeouts.navigationMs;
      if (navigation && performance.now() - Math.max(navigation.since, resumedAt) >= limitMs)
        return this.#giveUp(navigation, limitMs);
      const state = navigation ? "busy" : await this.#probe();
      if (over) return;
      const late = performance.now() - Math.max(started, resumedAt) > TIMEOUTS.scan;
      if (navigations.main || (state === "busy" && !late)) timer = setTimeout(overdue, RECHECK_MS);
      else if (state !== "responsive") this.#break("hung");
      else if (++responsiveChecks < RESPONSIVE_CHECKS) timer = setTimeout(overdue, RECHECK_MS);
      else stop(new ErrandError("failed", "A frame of the page has hung: it does not respond."));
    };
    let timer = setTimeout(overdue, this.tab.navigations.main ? Math.min(timeoutMs, RECHECK_MS) : timeoutMs);
    this.#waiting.add(stop);
    try {
      void Promise.allSettled([work]);
      this.check();
      return await Promise.race([work, stopped]);
    } catch (error) {
      if (!(error instanceof ErrandError)) this.check();
      throw error;
    } finally {
      over = true;
      clearTimeout(timer);
      this.#waiting.delete(stop);
    }
  }

  noteClosed(event: PageEvent): void {
    if (this.closedDialogs.length < KEPT_ALERTS) this.closedDialogs.push(event);
  }

  #stopAll(error: Error): void {
    for (const stop of this.#waiting) stop(error);
  }

  /** Chromium or the tab's context has gone, which no event of the page tells. */
  browserLost(cause?: ErrandError): void {
    if (cause) this.#stopAll(cause);
    this.#break("lost");
  }

  async answerDialog(accept: boolean, promptText?: string): Promise<void> {
    this.dialog = undefined;
    await this.cdp.send("Page.handleJavaScriptDialog", { accept, promptText });
  }

  readonly #onDetached = (session: unknown): void => {
    if (session !== this.cdp) return;
    this.cdp.connection()?.off("sessiondetached", this.#onDetached);
    this.#break("closed");
  };

  #opened(dialog: Protocol.Page.JavascriptDialogOpeningEvent): void {
    if (dialog.type === "beforeunload" && this.discardsPage)
      return void this.cdp.send("Page.handleJavaScriptDialog", { accept: true }).catch(this.onError);
    this.dialogCount++;
    this.lastWasAlert = dialog.type === "alert";
    if (dialog.type === "alert") {
      this.#alertRun = this.closedDialogs.length > 0 ? this.#alertRun + 1 : 1;
      if (this.#alertRun === ENDLESS_ALERTS) {
        this.#stopAll(
          new ErrandError("failed", `It kept showing the alert "${dialog.message}". ${BROKEN_MESSAGES.hung}`),
        );
        this.#break("hung");
      }
      this.noteClosed({ type: "alert", message: dialog.message });
      this.cdp.send("Page.handleJavaScriptDialog", { accept: true }).catch(this.onError);
      return;
    }
    this.dialog = dialog;
    this.#stopAll(new DialogOpen(dialog));
  }

  /** Metrics are given even in the middle of a script, but not of a layout. That tells an endless script from a huge page. */
  async #probe(): Promise<"responsive" | "busy" | "spinning"> {
    const answered = (command: Promise<unknown>): Promise<boolean> =>
      command.then(
        () => true,
        () => true,
      );
    const ping = answered(this.cdp.send("Runtime.evaluate", { expression: "0" }));
    for (let checks = 0; checks < SPINNING_CHECKS; checks++) {
      const inScript = await within(RECHECK_MS, answered(this.cdp.send("Performance.getMetrics")));
      if (!inScript) return "busy";
      if (await within(RECHECK_MS, ping)) return checks === 0 ? "responsive" : "busy";
    }
    return "spinning";
  }

  #giveUp({ url, writes }: Navigation, limitMs: number): void {
    this.cdp.send("Page.stopLoading").catch(this.onError);
    const limit = `${limitMs / 1000} s (ERRAND_${writes ? "WRITE" : "NAVIGATION"}_TIMEOUT_SECS)`;
    if (writes) this.tab.gone();
    const sent = writes ? "" : " The request was sent, and its outcome is unknown.";
    this.#stopAll(new ErrandError("timeout", `${url} did not answer within ${limit}.${sent}`));
  }

  #break(how: BrokenReason): void {
    this.broken ??= how;
    this.tab.gone();
    // Other tabs of the site may share its process, and are held up for as long as the script runs.
    if (how === "hung") this.cdp.send("Runtime.terminateExecution").catch(this.onError);
    this.#stopAll(brokenError(this.broken));
  }
}
