import type { CDPSession, Protocol } from "puppeteer-core";
import { clip } from "../../core/page-text.ts";
import { within } from "../../core/time.ts";
import { ChangeSignal } from "../tab/change-signal.ts";

/** As for any slow site. An address that takes longer is not waited for again. */
const ANSWER_MS = 15_000;

/**
 * The requests that a page makes while its table is read. An action's wait leaves out those that repeat, as a poll,
 * and those are the very ones that bring a list its rows.
 */
export class DataRequests implements Disposable {
  /** The last that failed. */
  failure?: string;
  count = 0;
  readonly #open = new Map<string, { url: string; since: number }>();
  readonly #unanswered = new Set<string>();
  readonly #listeners = new DisposableStack();
  readonly #ended = new ChangeSignal();

  constructor(cdp: CDPSession) {
    const on: CDPSession["on"] = (type, listener) => {
      this.#listeners.defer(() => cdp.off(type, listener));
      return cdp.on(type, listener);
    };
    on("Network.requestWillBeSent", (event) => this.#sent(event));
    on("Network.responseReceived", ({ requestId, response: { status, mimeType } }) => {
      if (status >= 400 || mimeType === "text/event-stream") this.#end(requestId, status >= 400 && `HTTP ${status}`);
    });
    on("Network.loadingFinished", ({ requestId }) => this.#end(requestId));
    on("Network.loadingFailed", ({ requestId, canceled, errorText }) => this.#end(requestId, !canceled && errorText));
    on("Page.frameNavigated", ({ frame }) => frame.parentId || this.#open.clear());
  }

  get isBusy(): boolean {
    return this.#open.size > 0;
  }

  #sent({ requestId, type, request: { url } }: Protocol.Network.RequestWillBeSentEvent): void {
    if ((type !== "Fetch" && type !== "XHR") || this.#unanswered.has(url.replace(/\?.*/, ""))) return;
    this.count++;
    this.#open.set(requestId, { url, since: performance.now() });
  }

  #end(id: string, problem?: string | false): void {
    const request = this.#open.get(id);
    if (!request) return;
    if (problem) this.failure = `A request of the page failed: ${clip(request.url, 200)} (${problem}).`;
    this.#open.delete(id);
    this.#ended.notify();
  }

  /** Waits for those that are under way now. */
  async answered(signal: AbortSignal): Promise<void> {
    for (const [id, { url, since }] of [...this.#open]) {
      while (this.#open.has(id) && performance.now() < since + ANSWER_MS) {
        signal.throwIfAborted();
        await within(200, this.#ended.next);
      }
      if (this.#open.has(id)) this.#unanswered.add(url.replace(/\?.*/, ""));
      this.#end(id, `no answer within ${ANSWER_MS / 1000} s`);
    }
  }

  [Symbol.dispose](): void {
    this.#listeners.dispose();
  }
}
