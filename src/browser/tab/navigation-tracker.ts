import type { CDPSession, Protocol } from "puppeteer-core";
import type { PageEvent } from "../../core/page.ts";
import { ChangeSignal } from "./wait.ts";

const KEPT_FAILURES = 3;
/** A `<meta>` refresh up to this many seconds is a redirect. */
const REDIRECT_SECS = 1;

export interface Navigation {
  url: string;
  since: number;
  /** The page has only asked for it, and it may come to nothing. */
  scheduled?: boolean;
}

export interface DocumentResponse {
  status: number;
  mimeType: string;
}

/** What a tab's frames are loading, and what came of it since the action began. */
export class NavigationTracker {
  readonly changed = new ChangeSignal();
  url = "about:blank";
  response?: DocumentResponse;
  /** Counts the main frame's documents. */
  documents = 0;
  /** Counts those and its moves to another path or fragment. */
  moves = 0;
  /** Counts the documents of every frame. */
  commits = 0;
  /** The main document that could not be loaded. */
  failure?: { url: string; errorText: string };
  /** The page's own requests that went wrong. */
  failedRequests: PageEvent[] = [];
  downloads = 0;
  /** How many actions have begun. */
  actions = 0;
  /** The address of the window that the page last opened. */
  opened?: string;
  /** An address for another program, such as `mailto:`, that the page asked for. */
  external?: string;
  fileChooser?: { cdp: CDPSession; backendNodeId?: number; mode: string };
  readonly #mainId: string;
  readonly #byFrame = new Map<string, Navigation>();
  readonly #requests = new Map<string, { url: string; method: string; frameId?: string; holds: boolean }>();
  #askedToLeave = false;
  #arriving?: { loaderId: string; response?: DocumentResponse };

  constructor(mainId: string) {
    this.#mainId = mainId;
  }

  get main(): Navigation | undefined {
    return this.#byFrame.get(this.#mainId);
  }

  /** The frames, scripts and styles that the action set loading. */
  get pending(): string[] {
    return [...this.#byFrame.values(), ...this.#requests.values().filter(({ holds }) => holds)].map(({ url }) => url);
  }

  /** Forgets what earlier actions caused. */
  begin(): void {
    this.actions++;
    for (const id of this.#byFrame.keys()) if (id !== this.#mainId) this.#byFrame.delete(id);
    this.#requests.clear();
    this.failure = this.external = this.opened = this.fileChooser = undefined;
    this.failedRequests = [];
    this.downloads = 0;
  }

  expectNavigation(url: string, frameId = this.#mainId, scheduled = false): void {
    this.#byFrame.set(frameId, { url, since: performance.now(), scheduled });
    this.changed.notify();
  }

  endNavigation(frameId = this.#mainId): void {
    this.#byFrame.delete(frameId);
    this.changed.notify();
  }

  listen(cdp: CDPSession): void {
    cdp.on("Page.frameScheduledNavigation", ({ frameId, url, delay, reason }) => {
      if (/Refresh$/.test(reason) && delay <= REDIRECT_SECS && url !== this.url)
        this.expectNavigation(url, frameId, true);
    });
    cdp.on("Page.frameRequestedNavigation", ({ frameId, url, disposition }) => {
      if (disposition !== "currentTab") this.opened = url;
      else if (/^(https?|about|blob|data):/.test(url)) this.expectNavigation(url, frameId, true);
      else if (!url.startsWith("javascript:")) this.external = url;
    });
    cdp.on("Page.frameStartedNavigating", ({ frameId, url }) => this.expectNavigation(url, frameId));
    cdp.on(
      "Page.frameStoppedLoading",
      ({ frameId }) => this.#byFrame.get(frameId)?.scheduled || this.endNavigation(frameId),
    );
    cdp.on("Page.frameDetached", ({ frameId, reason }) => reason === "remove" && this.#left(frameId));
    cdp.on("Page.frameNavigated", ({ frame }) => this.#committed(frame));
    cdp.on("Page.navigatedWithinDocument", ({ frameId, url }) => {
      if (this.#byFrame.get(frameId)?.url === url) this.endNavigation(frameId);
      if (frameId !== this.#mainId) return;
      if (url.replace(/\?[^#]*/, "") !== this.url.replace(/\?[^#]*/, "")) this.moves++;
      this.url = url;
    });
    cdp.on("Page.javascriptDialogOpening", ({ type }) => {
      this.#askedToLeave = type === "beforeunload";
    });
    cdp.on("Page.javascriptDialogClosed", ({ result, frameId }) => {
      if (this.#askedToLeave && !result) this.endNavigation(frameId);
      for (const navigation of this.#byFrame.values()) navigation.since = performance.now();
    });
    cdp.on("Page.downloadWillBegin", ({ frameId }) => {
      this.downloads++;
      this.endNavigation(frameId);
    });
    cdp.on("Page.windowOpen", ({ url }) => {
      this.opened = url;
    });
    cdp.on("Page.fileChooserOpened", ({ backendNodeId, mode }) => {
      this.fileChooser = { cdp, backendNodeId, mode };
      this.changed.notify();
    });
    cdp.on("Network.requestWillBeSent", (event) => this.#requested(event));
    cdp.on("Network.responseReceived", (event) => this.#answered(event));
    cdp.on("Network.loadingFinished", ({ requestId }) => this.#finished(requestId));
    cdp.on("Network.loadingFailed", (event) => this.#failed(event));
  }

  #requested({
    requestId,
    loaderId,
    frameId,
    type,
    request: { url, method },
  }: Protocol.Network.RequestWillBeSentEvent): void {
    if (type === "Document" && frameId === this.#mainId) this.#arriving = { loaderId };
    // A worker's script has no loader, and its end is reported only to the worker.
    const holds = (type === "Script" || type === "Stylesheet") && loaderId !== "";
    if (holds || type === "Document" || type === "Fetch" || type === "XHR")
      this.#requests.set(requestId, { url, method, frameId, holds });
  }

  #answered({ requestId, type, response: { status, mimeType } }: Protocol.Network.ResponseReceivedEvent): void {
    if (requestId === this.#arriving?.loaderId) this.#arriving.response = { status, mimeType };
    else if (status >= 400 && (type === "Fetch" || type === "XHR")) this.#noteFailed(requestId, `HTTP ${status}`);
  }

  #failed({ requestId, type, errorText, canceled }: Protocol.Network.LoadingFailedEvent): void {
    const request = this.#requests.get(requestId);
    if (request && !canceled && requestId === this.#arriving?.loaderId) this.failure = { url: request.url, errorText };
    else if (!canceled && (type === "Fetch" || type === "XHR")) this.#noteFailed(requestId, errorText);
    // A navigation that comes to nothing, as on a 204, leaves the old document in place.
    if (type === "Document" && canceled && request?.url === this.#byFrame.get(request?.frameId ?? "")?.url && request) {
      this.endNavigation(request.frameId);
    }
    this.#finished(requestId);
  }

  #noteFailed(requestId: string, why: string): void {
    const request = this.#requests.get(requestId);
    if (request && this.failedRequests.length < KEPT_FAILURES)
      this.failedRequests.push({
        type: "request-failed",
        method: request.method,
        url: request.url,
        reason: why,
        write: false,
      });
  }

  #finished(requestId: string): void {
    if (this.#requests.delete(requestId)) this.changed.notify();
  }

  #committed({ id, loaderId, url, urlFragment = "", unreachableUrl }: Protocol.Page.Frame): void {
    this.commits++;
    if (id === this.#mainId) {
      this.documents++;
      this.moves++;
      this.url = unreachableUrl ?? url + urlFragment;
      this.response = loaderId === this.#arriving?.loaderId ? this.#arriving.response : undefined;
      if (unreachableUrl) this.failure ??= { url: unreachableUrl, errorText: "net::ERR_FAILED" };
      else this.failure = undefined;
      this.#byFrame.clear();
      for (const request of this.#requests.values()) request.holds = false;
    }
    this.#left(id);
  }

  #left(frameId: string): void {
    for (const request of this.#requests.values()) if (request.frameId === frameId) request.holds = false;
    this.endNavigation(frameId);
  }
}
