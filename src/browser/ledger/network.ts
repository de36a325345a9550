// Records Chromium's request and download events in the ledger.
import type { CDPSession, Protocol } from "puppeteer-core";
import { getDomain } from "tldts";
import { LOAD, SENDER_FLAGS } from "../page/tracker/channel.ts";
import { type NavigationTracker, retryAfterOf } from "../tab/navigation-tracker.ts";
import { EndlessReads } from "./endless-reads.ts";
import { type Entry, isOpen, isUnrelatedRead } from "./entries.ts";
import type { Ledger } from "./ledger.ts";
import { payloadOf } from "./payload.ts";
import { replyOf } from "./reply.ts";
import { isWrite } from "./roles.ts";
import { READ_METHOD } from "./rules.ts";

const KEPT_TRANSFERS = 500;
const MAX_BODY_BYTES = 2 ** 20;
const MAX_ERROR_BYTES = 4096;
const READABLE = /json|html|text\/plain|graphql/;
const KINDS: Record<string, Entry["kind"] | undefined> = {
  Fetch: "request",
  XHR: "request",
  Ping: "beacon",
  Script: "asset",
  Stylesheet: "asset",
};

type Sent = Protocol.Network.RequestWillBeSentEvent;

/** What Chromium's network service reports about a request. It may arrive before or after the page's own event. */
interface Transfer {
  sentAt?: number;
  length?: number;
  /** Set even if the response never reaches the page. */
  status?: number;
  mimeType?: string;
}

export function siteOf(url: string): string | undefined {
  const host = URL.parse(url)?.hostname;
  return (host && getDomain(host, { allowPrivateDomains: true })) || host;
}

function senderOf({ initiator }: Sent): (Pick<Entry, keyof typeof SENDER_FLAGS> & { actionId: number }) | undefined {
  const [, id, flags = ""] = /^errand (\d+) (\w*)$/.exec(initiator.stack?.callFrames[0]?.functionName ?? "") ?? [];
  const facts = Object.entries(SENDER_FLAGS).map(([name, letter]) => [name, flags.includes(letter)]);
  return id === undefined ? undefined : { ...Object.fromEntries(facts), actionId: Number(id) };
}

function bodyOf({ hasPostData, postDataEntries = [] }: Protocol.Network.Request): Entry["payload"] {
  const opaque =
    Boolean(hasPostData) && (postDataEntries.length === 0 || postDataEntries.some(({ bytes }) => bytes === undefined));
  return payloadOf(
    Buffer.concat(postDataEntries.map(({ bytes = "" }) => Buffer.from(bytes, "base64"))).toString(),
    opaque,
  );
}

/** The page may show this answer as an error just after a save. GraphQL's errors come with HTTP 200. */
function mayExplainMessage(entry: Entry): boolean {
  return entry.kind === "request" && isUnrelatedRead(entry) && (isWrite(entry) || (entry.status ?? 0) >= 400);
}

export class NetworkWatch {
  readonly #open = new Map<string, Entry>();
  readonly #transfers = new Map<string, Transfer>();
  readonly #endless = new EndlessReads();
  /** How many downloads of each action began before the page reported asking for them. */
  #earlyDownloads = new WeakMap<object, number>();

  constructor(
    private readonly ledger: Ledger,
    private readonly onError: (error: unknown) => undefined,
  ) {}

  /** For a page's, a frame's or a worker's session. `worker` is its kind of target. */
  listen(cdp: CDPSession, tab: NavigationTracker, worker?: string): void {
    cdp.on("Network.requestWillBeSent", (event) => {
      this.#sent(event, tab, worker);
      this.#transferred(event.requestId, cdp);
    });
    cdp.on("Network.requestWillBeSentExtraInfo", ({ requestId, headers }) => {
      const length = Number(headers["Content-Length"] ?? headers["content-length"]);
      Object.assign(this.#transferOf(requestId), { sentAt: performance.now(), length });
      this.#transferred(requestId, cdp);
    });
    cdp.on("Network.responseReceivedExtraInfo", ({ requestId, statusCode }) => {
      this.#transferOf(requestId).status = statusCode;
    });
    cdp.on("Network.responseReceived", ({ requestId, response }) => this.#answered(requestId, response));
    cdp.on("Network.loadingFinished", (event) => this.#finished(event, cdp));
    cdp.on("Network.loadingFailed", ({ requestId, canceled, errorText }) => {
      if (canceled) this.#lost(requestId, tab.main ? (tab.leftByUser ? "followed" : "left") : "aborted");
      else
        this.#end(requestId, (entry) =>
          entry.answeredAt === undefined ? { error: errorText, status: this.#finalStatus(requestId) } : {},
        );
    });
    cdp.on("Page.frameNavigated", ({ frame: { id, parentId, loaderId, url } }) => {
      this.documentGone(tab, parentId ? id : undefined, loaderId);
      if (url !== "about:blank") this.ledger.moved(tab.id, { url, main: !parentId, newDocument: true });
    });
    cdp.on("Page.navigatedWithinDocument", ({ frameId, url }) =>
      this.ledger.moved(tab.id, { url, main: frameId === tab.id, newDocument: false }),
    );
    cdp.on("Page.javascriptDialogOpening", ({ type, message }) => type === "alert" && this.ledger.alerted(message));
    cdp.on("Page.frameDetached", ({ frameId, reason }) => reason === "remove" && this.documentGone(tab, frameId));
  }

  /** Marks a document's open requests as lost. With no `frameId`, it does so for the whole tab. */
  documentGone(tab: NavigationTracker, frameId?: string, arriving?: string): void {
    for (const [id, entry] of this.#open) {
      const survives =
        id === arriving || entry.kind === "download" || (frameId !== undefined && entry.frameId !== frameId);
      if (entry.tabId === tab.id && !survives) this.#lost(id, tab.leftByUser ? "followed" : "left");
    }
  }

  /** Chromium announces a download only once its server has answered. */
  expectDownload(tab: NavigationTracker, url: string): void {
    const action = this.ledger.lastActing() ?? this.ledger;
    const early = this.#earlyDownloads.get(action) ?? 0;
    if (early > 0) return void this.#earlyDownloads.set(action, early - 1);
    this.#addDownload(tab.id, url);
  }

  downloadBegan(tabId: string, url: string): void {
    const asked = [...this.#open].filter(([, { kind }]) => kind === "download");
    const action = this.ledger.lastActing() ?? this.ledger;
    if (asked.length === 0) this.#earlyDownloads.set(action, (this.#earlyDownloads.get(action) ?? 0) + 1);
    const [id] = asked.find(([, entry]) => entry.url === url) ?? asked[0] ?? [this.#addDownload(tabId, url)];
    this.#end(id, () => ({ answeredAt: performance.now() }));
  }

  #addDownload(tabId: string, url: string): string {
    const id = crypto.randomUUID();
    const entry = this.ledger.add({
      id,
      kind: "download",
      cause: "action",
      tabId,
      method: "GET",
      url: url.slice(0, 500),
      sameSite: true,
    });
    if (entry) this.#open.set(id, entry);
    return id;
  }

  /** These reads are not waited for again. */
  rememberEndless(urls: string[]): void {
    for (const entry of this.#open.values()) if (urls.includes(entry.url)) this.#endless.remember(entry);
  }

  #transferOf(id: string): Transfer {
    const transfer = this.#transfers.getOrInsert(id, {});
    if (this.#transfers.size > KEPT_TRANSFERS) this.#transfers.delete(this.#transfers.keys().next().value as string);
    return transfer;
  }

  #finalStatus(id: string): number | undefined {
    return this.#transfers.get(id)?.status;
  }

  #sent(event: Sent, tab: NavigationTracker, worker?: string): void {
    const { requestId: id, redirectResponse, type = "", frameId, loaderId, documentURL, request } = event;
    const { method, url } = request;
    const known = this.#open.get(id);
    if (known && redirectResponse) {
      this.#transferOf(id).status = undefined;
      // A redirect from a write to a read means that the site has handled the write.
      const answer = known.method !== method &&
        isOpen(known) && { status: redirectResponse.status, answeredAt: performance.now() };
      this.ledger.update(known, { redirectedTo: url, firstRedirect: known.firstRedirect ?? url, ...answer });
    }
    const kind = type === "Document" ? (frameId === tab.id ? "page" : "frame") : KINDS[type];
    // A worker's script has no loader, and its end is reported only to the worker.
    if (known || !kind || !url.startsWith("http") || (kind === "asset" && (worker || loaderId === ""))) return;
    const { actionId, ...flags } = senderOf(event) ?? {};
    const from = kind === "frame" ? tab.followedFrom(frameId ?? "") : kind === "page" ? url : undefined;
    const isNamed = actionId === undefined ? "page" : actionId === LOAD ? "load" : "action";
    const cause = worker ? "worker" : from ? "action" : kind === "asset" ? "load" : isNamed;
    const site = siteOf(url);
    const frameSite = from ? site : "gotInput" in flags && flags.gotInput && siteOf(documentURL);
    const entry = this.ledger.add(
      {
        ...flags,
        ...{ id, kind, cause, frameId, method, url, tabId: tab.id },
        inServiceWorker: worker === "service_worker",
        requestHeaders: request.headers,
        sameSite: site === siteOf(tab.url) || site === frameSite,
        payload: READ_METHOD.test(method) ? undefined : bodyOf(request),
        endless: this.#endless.sent(url),
      },
      cause === "action" ? actionId : undefined,
    );
    if (entry) this.#open.set(id, entry);
  }

  /** Completes an entry once both the page and the network service have reported its request. */
  #transferred(id: string, cdp: CDPSession): void {
    const entry = this.#open.get(id);
    const { sentAt, length = 0 } = this.#transfers.get(id) ?? {};
    if (!entry || sentAt === undefined || entry.sentAt !== undefined) return;
    entry.sentAt = sentAt;
    if (!entry.payload?.opaque) return;
    entry.payload.length = length;
    if (!(length <= MAX_BODY_BYTES) || entry.cause === "load") return;
    // Chromium leaves a long body, or one with a file in it, out of its event.
    void cdp.send("Network.getRequestPostData", { requestId: id }).then(
      ({ postData, base64Encoded }) => {
        const body = base64Encoded ? Buffer.from(postData, "base64").toString() : postData;
        this.ledger.update(entry, { payload: { ...payloadOf(body, true), length } });
      },
      () => {},
    );
  }

  #answered(id: string, response: Protocol.Network.Response): void {
    const { status, mimeType, fromServiceWorker: fromWorker } = response;
    const entry = this.#open.get(id);
    if (!entry) return;
    this.#transferOf(id).mimeType = mimeType;
    entry.responseHeaders = response.headers;
    // Keep the write's own status: the page that it redirected to may fail for other reasons.
    const answer = entry.answeredAt === undefined && {
      status,
      answeredAt: performance.now(),
      fromWorker,
      retryAfterSecs: retryAfterOf(response),
    };
    const hasBody = this.#readsBody(entry, mimeType) && status !== 204;
    if (answer) this.ledger.update(entry, answer);
    if (
      !hasBody &&
      entry.kind !== "asset" &&
      (isWrite(entry) || entry.cause === "worker" || mimeType === "text/event-stream")
    )
      this.#end(id, () => ({}));
  }

  /** A write's body may hold a refusal, and a poll's a job's status. Documents are read in the page instead. */
  #readsBody(entry: Entry, mimeType = ""): boolean {
    const mayMatter = isWrite(entry)
      ? entry.cause !== "load" && (entry.cause !== "page" || entry.carried.length > 0)
      : entry.cause === "action" && entry.late;
    return entry.kind === "request" && Boolean(mayMatter) && READABLE.test(mimeType);
  }

  #finished({ requestId, encodedDataLength }: Protocol.Network.LoadingFinishedEvent, cdp: CDPSession): void {
    const open = this.#open.get(requestId);
    if (open) this.#endless.answered(open);
    const { mimeType } = this.#transfers.get(requestId) ?? {};
    const reading =
      open !== undefined &&
      ((this.#readsBody(open, mimeType) && encodedDataLength <= MAX_BODY_BYTES) ||
        (mayExplainMessage(open) && encodedDataLength <= MAX_ERROR_BYTES));
    const entry = this.#end(requestId, () => ({ reading }));
    if (!entry || !reading) return;
    void cdp
      .send("Network.getResponseBody", { requestId }, { timeout: 3000 })
      .then(({ body, base64Encoded }) =>
        replyOf(base64Encoded ? Buffer.from(body, "base64").toString() : body, (entry.status ?? 0) >= 400),
      )
      // Chromium discards the body with its document. In that case only the status is known.
      .catch(() => undefined)
      .then((reply) => this.ledger.update(entry, { reply, reading: false }))
      .catch(this.onError);
  }

  /** The page aborted the request or was left. The network service may still have received the answer. */
  #lost(id: string, how: Entry["lost"]): void {
    const status = this.#finalStatus(id);
    this.#end(id, ({ answeredAt, kind }) => {
      if (answeredAt !== undefined) return {};
      return status ? { status, answeredAt: performance.now() } : { lost: kind === "page" ? "aborted" : how };
    });
  }

  #end(id: string, factsOf: (entry: Entry) => Partial<Entry>): Entry | undefined {
    const entry = this.#open.get(id);
    if (!entry) return undefined;
    this.#open.delete(id);
    this.ledger.update(entry, { ...factsOf(entry), endedAt: performance.now(), expiredAfter: undefined });
    return entry;
  }
}
