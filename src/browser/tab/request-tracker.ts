import type { CDPSession, Protocol } from "puppeteer-core";
import type { PageEvent } from "../../core/page.ts";
import type { Write } from "../../core/receipt.ts";
import { ANALYTICS, READ_METHOD, SENDER } from "../page/tracker/requests.ts";
import { endlessKey } from "../page/unfinished-work.ts";
import type { NavigationTracker } from "./navigation-tracker.ts";
import { SIGNAL_PREFIX } from "./page-scripts.ts";
import {
  fieldNames,
  isRetry,
  NEEDS_TOKEN,
  sameBody,
  sameEndpoint,
  siteOf,
  type TrackedRequest,
  type Transfer,
} from "./requests.ts";

const SENDERS = new Set<string | undefined>(Object.values(SENDER));
const KEPT_WRITES = 50;
const KEPT_TRANSFERS = 500;
/** Of six connections to a host, images and event streams may hold the rest. */
const BUSY_HOST = 3;
const KEPT_FAILED_READS = 3;
/** Requests of these names stay open by design. */
const LONG_POLL = /long-?poll|\/poll(ing)?\/?(\?|$)|cometd|(socket|engine)\.io|\/channel\?/i;
const NO_ANSWER = /EMPTY_RESPONSE|CONNECTION_(CLOSED|RESET|ABORTED)|TIMED_OUT|HTTP2|NETWORK_CHANGED/;

type Sent = Protocol.Network.RequestWillBeSentEvent;

/** The requests of a context's actions, from when they are sent until their outcome is known. */
export class RequestTracker {
  /** Addresses that were waited for in vain, as `endlessKey` gives them. */
  readonly endless = new Set<string>();
  /** Counts the actions. */
  action = 0;
  /** When a write was last sent or answered. */
  lastWriteAt = Number.NEGATIVE_INFINITY;
  /** This action's requests that failed and are no writes. */
  failedReads: (PageEvent & { type: "request-failed" })[] = [];
  /** The action has sent data somewhere, or asked for a download. */
  sentAnything = false;
  /** The names of the fields of the form that the action posted as the tab's next page. */
  postedFields: string[] = [];
  /** Where workers post with no action under way. */
  readonly #workerPaths = new Set<string>();
  readonly #open = new Map<string, TrackedRequest>();
  /** Of the latest requests, by id. */
  readonly #transfers = new Map<string, Transfer>();
  #failed: TrackedRequest[] = [];
  #writes: TrackedRequest[] = [];
  #summary?: () => string | undefined;
  /** Downloads that began before the page had told of asking for them. */
  #earlyDownloads = 0;

  /** `report` gives a way to take the event back, as long as it has not been told. */
  constructor(private readonly report: (event: PageEvent) => () => unknown) {}

  /** The writes and downloads that still wait for their answer, past the limit too. */
  get unanswered(): TrackedRequest[] {
    return [...this.#open.values()].filter(({ kind, mayStayOpen }) => kind !== "other" && !mayStayOpen);
  }

  /** `summary` is given for an action that sends input. */
  begin(summary?: () => string | undefined): void {
    this.action++;
    this.#summary = summary;
    this.failedReads = [];
    this.postedFields = [];
    this.sentAnything = false;
    this.#earlyDownloads = 0;
  }

  end(): void {
    this.#summary = undefined;
  }

  newTurn(): void {
    for (const request of this.#open.values()) request.earlier = true;
  }

  /** How long a request has been out, if it first had to wait for a connection. That wait says nothing about the request. */
  ageAfterQueue(key: string | undefined): number | undefined {
    const request = this.#open.values().find(({ queued, url }) => queued && endlessKey(url) === key);
    return request && performance.now() - (request.transfer.sentAt ?? performance.now());
  }

  /** The writes that were sent since the last call. */
  takeWrites(): Write[] {
    return this.#writes.splice(0).map(({ method, url, status }) => ({
      id: crypto.randomUUID(),
      method,
      url,
      status,
      outcome: !status ? "unknown" : status < 400 ? "accepted" : "refused",
    }));
  }

  /** Chromium announces a download only once its server has answered. */
  expectDownload(tab: NavigationTracker, url: string): void {
    this.sentAnything = true;
    const request = { tab, method: "GET", url, action: this.action, since: performance.now() };
    if (this.#earlyDownloads > 0) this.#earlyDownloads--;
    else this.#open.set(crypto.randomUUID(), { ...request, kind: "download", transfer: {} });
  }

  downloadBegan(url: string): void {
    this.sentAnything = true;
    const asked = [...this.#open].filter(([, { kind }]) => kind === "download");
    const [id] = asked.find(([, request]) => request.url === url) ?? asked[0] ?? [];
    if (id) this.#close(id);
    else this.#earlyDownloads++;
  }

  /** Gives up on the writes and downloads that have been open for this long. */
  expire(ageMs: number, limitMs: number): void {
    const reason = `no answer came within ${limitMs / 1000} s (ERRAND_WRITE_TIMEOUT_SECS)`;
    for (const request of this.unanswered) {
      if (request.expired || performance.now() - request.since < ageMs) continue;
      request.expired = true;
      this.#fail(request, { type: "outcome-unknown", reason });
    }
  }

  /** The requests of a document, or with no `frameId` of a whole tab, get no answer once it has gone. */
  documentGone(tab: NavigationTracker, frameId?: string): void {
    for (const [id, request] of this.#open) {
      const survives = request.kind === "download" || (frameId !== undefined && request.frameId !== frameId);
      if (request.tab === tab && !survives) this.#lost(id, true);
    }
  }

  listen(cdp: CDPSession, tab: NavigationTracker): void {
    cdp.on("Network.requestWillBeSent", (event) => this.#sent(event, tab));
    cdp.on("Network.requestWillBeSentExtraInfo", ({ requestId, headers }) => {
      const transfer = this.#transferOf(requestId);
      transfer.sentAt ??= performance.now();
      transfer.length = headers["Content-Length"] ?? headers["content-length"];
    });
    cdp.on("Network.responseReceived", ({ requestId, response }) => this.#answered(requestId, response.status));
    cdp.on("Network.responseReceivedExtraInfo", ({ requestId, statusCode }) => {
      this.#transferOf(requestId).status = statusCode;
    });
    cdp.on("Network.loadingFailed", ({ requestId, canceled, errorText }) =>
      canceled ? this.#lost(requestId, tab.main !== undefined) : this.#errored(requestId, errorText),
    );
    cdp.on("Page.frameNavigated", ({ frame }) => this.documentGone(tab, frame.parentId ? frame.id : undefined));
    cdp.on("Page.frameDetached", ({ frameId, reason }) => reason === "remove" && this.documentGone(tab, frameId));
  }

  #transferOf(id: string): Transfer {
    const transfer = this.#open.get(id)?.transfer ?? this.#transfers.get(id) ?? {};
    this.#transfers.set(id, transfer);
    if (this.#transfers.size > KEPT_TRANSFERS) this.#transfers.delete(this.#transfers.keys().next().value as string);
    return transfer;
  }

  #sent(event: Sent, tab: NavigationTracker): void {
    const { requestId, redirectResponse, type, frameId, request: sent } = event;
    const { method, url } = sent;
    const reads = READ_METHOD.test(method);
    if (redirectResponse) {
      const known = this.#open.get(requestId);
      if (known && known.method !== method) this.#answered(requestId, redirectResponse.status);
      else if (known) known.transfer.status = undefined;
      return;
    }
    if ((type !== "Document" && type !== "Fetch" && type !== "XHR") || url.startsWith(SIGNAL_PREFIX)) return;
    const main = type === "Document" && frameId === tab.id;
    const sender = event.loaderId === "" ? this.#workerSender(url) : event.initiator.stack?.callFrames[0]?.functionName;
    const caused = main || this.#isCaused(event, sender, tab);
    if ((type === "Document" && (main ? reads : !caused)) || (!main && this.#isAnalytics(sent))) return;
    this.sentAnything ||= !reads && SENDERS.has(sender);
    const { origin } = new URL(url);
    const request: TrackedRequest = {
      ...{ tab, frameId, method, url, main, action: this.action, since: performance.now() },
      transfer: this.#transferOf(requestId),
      // A frame that a link leads to an error page has failed as a form has.
      kind: caused && (!reads || type === "Document") ? "write" : "other",
      alone: caused && !this.#open.values().some(({ action }) => action === this.action),
      queued:
        caused &&
        this.#open
          .values()
          .filter((open) => open.url.startsWith(`${origin}/`))
          .toArray().length >= BUSY_HOST,
      keepalive: sender === SENDER.keepalive,
      mayStayOpen: reads || LONG_POLL.test(url),
    };
    for (const read of this.failedReads) read.fatal = undefined;
    this.#open.set(requestId, request);
    if (request.kind === "other" || reads) return;
    if (sent.postData !== undefined || !sent.hasPostData)
      request.body = Bun.hash(sent.postData?.replace(/-+WebKitFormBoundary\w+/g, "") ?? "");
    if (main) this.postedFields.push(...fieldNames(sent.postData));
    // What repeats a write that went through is a poll.
    request.mayStayOpen ||=
      !main && this.#writes.some((done) => done.url === url && sameBody(done, request) && done.status && !done.failure);
    this.sentAnything = true;
    this.lastWriteAt = request.since;
    if (this.#writes.length < KEPT_WRITES) this.#writes.push(request);
  }

  /** No hook runs in a worker, so its request is an action's if it is sent during one, and never between them. */
  #workerSender(url: string): string | undefined {
    const path = url.split("?")[0] as string;
    if (!this.#summary && this.#workerPaths.size < KEPT_WRITES) this.#workerPaths.add(path);
    return this.#summary && !this.#workerPaths.has(path) ? SENDER.action : undefined;
  }

  /** Whether an action sent it, to the page's site or to that of the frame that got the input. */
  #isCaused(
    { type, frameId = "", request, documentURL }: Sent,
    sender: string | undefined,
    tab: NavigationTracker,
  ): boolean {
    const isFrame = type === "Document";
    // A frame's script may submit its form after the action has returned.
    const isLate = tab.acted && request.method === "POST";
    const from = isFrame
      ? (this.#summary || isLate) && tab.followedFrom(frameId)
      : SENDERS.has(sender) && (documentURL || tab.url);
    if (!from) return false;
    const site = siteOf(request.url);
    return (
      site === siteOf(tab.url) ||
      ((isFrame ? this.#summary !== undefined : sender === SENDER.input) && site === siteOf(from))
    );
  }

  /** A click on "Collect" that posts to `/collect` is no analytics. */
  #isAnalytics({ method, url }: Protocol.Network.Request): boolean {
    const word = method === "POST" && ANALYTICS.exec(url)?.slice(1).find(Boolean)?.toLowerCase();
    return Boolean(word) && !new RegExp(`\\b${word}\\b`, "i").test(this.#summary?.() ?? "");
  }

  #close(id: string): TrackedRequest | undefined {
    const request = this.#open.get(id);
    this.#open.delete(id);
    if (!request || request.kind === "other") return request;
    request.failure?.retract();
    request.failure = undefined;
    if (!request.mayStayOpen) this.lastWriteAt = performance.now();
    request.tab.changed.notify();
    return request;
  }

  #answered(id: string, status: number): void {
    const request = this.#close(id);
    if (!request) return;
    request.status = status;
    if (status < 400) {
      const retried = this.#failed.filter((failed) => isRetry(failed, request));
      for (const failed of retried) failed.failure?.retract();
      this.#failed = this.#failed.filter((failed) => !retried.includes(failed));
    } else if (!request.main) this.#fail(request, { type: "request-failed", reason: `HTTP ${status}` });
    // The tab tells of an error page only while it shows, and this one may redirect.
    else this.report({ type: "http-error", url: request.url, status });
  }

  #errored(id: string, errorText: string): void {
    const request = this.#close(id);
    if (!request) return;
    const unknown = request.kind === "write" && !request.mayStayOpen && NO_ANSWER.test(errorText);
    this.#fail(request, { type: unknown ? "outcome-unknown" : "request-failed", reason: errorText });
  }

  /** The page gave it up, or left. */
  #lost(id: string, leaving: boolean): void {
    const status = this.#open.get(id)?.transfer.status;
    if (status) this.#answered(id, status);
    const request = this.#close(id);
    if (!request || request.kind === "other" || request.mayStayOpen) return;
    const after = this.#writes.filter(({ since }) => since > request.since);
    if (!leaving && after.some((later) => sameEndpoint(request, later))) return;
    // A page that follows a link or submits a form was not waiting for what it sent on the side.
    const aside = leaving && !request.main && request.action === this.action && request.tab.leftByUser;
    const reason =
      leaving && !request.main ? "the page was left before the answer came" : "it was given up before the answer came";
    if (aside || (leaving && request.keepalive)) request.earlier = true;
    this.#fail(request, { type: "outcome-unknown", reason }, !leaving);
  }

  #fail(
    request: TrackedRequest,
    { type, reason }: { type: "request-failed" | "outcome-unknown"; reason: string },
    aborted = false,
  ): void {
    const { method, url, kind, earlier, status = 500 } = request;
    if (kind !== "other") {
      const event: PageEvent =
        type === "outcome-unknown" ? { type, method, url, reason } : { type, method, url, reason, write: true };
      request.failure = {
        at: performance.now(),
        aborted,
        retract: this.report(earlier ? { ...event, fatal: false } : event),
      };
      this.#failed = [...this.#failed.slice(1 - KEPT_WRITES), request];
    } else if (request.action === this.action && this.failedReads.length < KEPT_FAILED_READS) {
      const isLast = request.alone && !this.#open.values().some(({ since }) => since > request.since);
      const fatal = isLast && (status >= 500 || NEEDS_TOKEN.includes(status));
      this.failedReads.push({ type: "request-failed", method, url, reason, write: false, ...(fatal && { fatal }) });
    }
  }
}
