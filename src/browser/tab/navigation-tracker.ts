import type { CDPSession, Protocol } from "puppeteer-core";
import { ChangeSignal } from "./change-signal.ts";

/** A `<meta>` refresh up to this many seconds is a redirect. */
const REDIRECT_SECS = 1;

export interface Navigation {
  url: string;
  since: number;
  /** The page has only asked for it, and it may come to nothing. */
  scheduled?: boolean;
  /** It sends a form. */
  writes?: boolean;
  requestId?: string;
}

export interface DocumentResponse {
  status: number;
  mimeType: string;
  retryAfterSecs?: number;
}

export function retryAfterOf({ headers }: Protocol.Network.Response): number | undefined {
  const given = Object.entries(headers).find(([name]) => name.toLowerCase() === "retry-after")?.[1] ?? "";
  const secs = /^\d+$/.test(given) ? Number(given) : Math.ceil((Date.parse(given) - Date.now()) / 1000);
  return secs >= 0 ? secs : undefined;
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
  /** An action has sent input to this document. */
  acted = false;
  /** The main document is being left by a link or a form, not by a script. */
  leftByUser = false;
  downloads = 0;
  /** How many actions have begun. */
  actions = 0;
  /** The address of the window that the page last opened. */
  opened?: string;
  /** An address for another program, such as `mailto:`, that the page asked for. */
  external?: string;
  fileChooser?: { cdp: CDPSession; backendNodeId?: number; mode: string };
  readonly id: string;
  readonly #urls = new Map<string, string>();
  /** The frames that a link or a form has sent to another page. */
  readonly #followed = new Set<string>();
  #errorPageTold = true;
  readonly #byFrame = new Map<string, Navigation>();
  #askedToLeave = false;
  #arriving?: { loaderId: string; url: string; response?: DocumentResponse };

  constructor(mainId: string) {
    this.id = mainId;
  }

  get main(): Navigation | undefined {
    return this.#byFrame.get(this.id);
  }

  /** The frames that the action set loading. */
  get pending(): Navigation[] {
    return [...this.#byFrame.values()];
  }

  /** The address of a frame whose link or form has been followed. */
  followedFrom(frameId: string): string | undefined {
    return this.#followed.has(frameId) ? (this.#urls.get(frameId) ?? "about:blank") : undefined;
  }

  /** The main document's status, if it is an error that has not been told. */
  takeErrorStatus(): number | undefined {
    const status = this.#errorPageTold ? 0 : (this.response?.status ?? 0);
    this.#errorPageTold = true;
    return status >= 400 ? status : undefined;
  }

  /** Forgets what earlier actions caused. */
  begin(): void {
    this.actions++;
    for (const id of this.#byFrame.keys()) if (id !== this.id) this.#byFrame.delete(id);
    this.failure = this.external = this.opened = this.fileChooser = undefined;
    this.#followed.clear();
    this.leftByUser = false;
    this.downloads = 0;
  }

  expectNavigation(url: string, frameId = this.id, scheduled = false): void {
    this.#byFrame.set(frameId, { url, since: performance.now(), scheduled });
    this.changed.notify();
  }

  endNavigation(frameId = this.id): void {
    this.#byFrame.delete(frameId);
    this.changed.notify();
  }

  listen(cdp: CDPSession): void {
    cdp.on("Page.frameScheduledNavigation", ({ frameId, url, delay, reason }) => {
      if (/Refresh$/.test(reason) && delay <= REDIRECT_SECS && url !== this.url)
        this.expectNavigation(url, frameId, true);
    });
    cdp.on("Page.frameRequestedNavigation", ({ frameId, url, disposition, reason }) => {
      const byUser = disposition === "currentTab" && /^(anchor|form)/.test(reason);
      if (frameId === this.id) this.leftByUser = byUser;
      else if (byUser) this.#followed.add(frameId);
      if (disposition !== "currentTab") this.opened = url;
      else if (/^(https?|about|blob|data):/.test(url)) this.expectNavigation(url, frameId, true);
      else if (!url.startsWith("javascript:")) this.external = url;
    });
    cdp.on("Page.frameStartedNavigating", ({ frameId, url }) => this.expectNavigation(url, frameId));
    cdp.on(
      "Page.frameStoppedLoading",
      ({ frameId }) => this.#byFrame.get(frameId)?.scheduled || this.endNavigation(frameId),
    );
    cdp.on("Page.frameDetached", ({ frameId, reason }) => {
      if (reason !== "remove") return;
      this.#urls.delete(frameId);
      this.endNavigation(frameId);
    });
    cdp.on("Page.frameNavigated", ({ frame }) => this.#committed(frame));
    cdp.on("Page.navigatedWithinDocument", ({ frameId, url }) => {
      if (this.#byFrame.get(frameId)?.url === url) this.endNavigation(frameId);
      if (frameId !== this.id) return;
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
    cdp.on("Network.loadingFailed", (event) => this.#failed(event));
  }

  #requested({
    requestId,
    loaderId,
    frameId,
    type,
    request: { url, method },
  }: Protocol.Network.RequestWillBeSentEvent): void {
    if (type !== "Document") return;
    const navigation = this.#byFrame.get(frameId ?? "");
    if (navigation) navigation.requestId = requestId;
    if (frameId !== this.id) return;
    this.#arriving = { loaderId, url };
    if (navigation && method !== "GET") navigation.writes = true;
  }

  #answered({ requestId, response }: Protocol.Network.ResponseReceivedEvent): void {
    if (requestId !== this.#arriving?.loaderId) return;
    this.#arriving.response = {
      status: response.status,
      mimeType: response.mimeType,
      retryAfterSecs: retryAfterOf(response),
    };
  }

  #failed({ requestId, errorText, canceled }: Protocol.Network.LoadingFailedEvent): void {
    if (!canceled && requestId === this.#arriving?.loaderId) this.failure = { url: this.#arriving.url, errorText };
    // A navigation that comes to nothing, as on a 204, leaves the old document in place.
    for (const [frameId, navigation] of this.#byFrame)
      if (canceled && navigation.requestId === requestId) this.endNavigation(frameId);
  }

  #committed({ id, loaderId, url, urlFragment = "", unreachableUrl }: Protocol.Page.Frame): void {
    this.commits++;
    this.#urls.set(id, url);
    if (id === this.id) {
      this.documents++;
      this.#errorPageTold = this.acted = false;
      this.moves++;
      this.url = unreachableUrl ?? url + urlFragment;
      this.response = loaderId === this.#arriving?.loaderId ? this.#arriving.response : undefined;
      if (unreachableUrl) this.failure ??= { url: unreachableUrl, errorText: "net::ERR_FAILED" };
      else this.failure = undefined;
      this.#byFrame.clear();
    }
    this.endNavigation(id);
  }
}
