import type { Protocol } from "puppeteer-core";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import { loadFailure } from "../tab/errors.ts";
import type { BrowserContext } from "./browser-context.ts";
import type { PausedRequest } from "./interceptor.ts";

export interface DownloadRequest {
  url: string;
  /** The page that links to it. */
  referrer?: string;
  /** For a file that its server gives no name. */
  name?: string;
  /** To save in its place if it is a web page, as behind a logo or a thumbnail. */
  image?: string;
}

/** How long a server may take to begin its answer. Some make a report first. */
const ANSWER_TIMEOUT_MS = 120_000;
/** Chromium may announce a download just after it has answered for the navigation. */
const ANNOUNCE_MS = 10_000;

/**
 * Starts a download of any address, even one that a browser would show. A hidden page navigates to it, and its response is
 * marked as an attachment, so the context's login, proxy and download limits all apply.
 */
export async function startDownload(
  context: BrowserContext,
  request: DownloadRequest,
  signal: AbortSignal,
): Promise<void> {
  const { referrer } = request;
  const url = await context.takeLogin(new URL(request.url));
  using page = await context.hiddenPage();
  const { cdp, interceptor } = page;
  const before = context.downloads.begun;
  let refusal: string | undefined;
  let image: string | undefined;
  await interceptor.handleDocuments({
    stage: "Response",
    handle(paused) {
      const { requestId, responseStatusCode: responseCode, responseHeaders = [] } = paused;
      if (!responseCode || (responseCode < 400 && responseCode >= 300 && header(paused, "location"))) return undefined;
      refusal = whyNoFile(paused, url);
      image = isWebPage(paused) && !refusal ? request.image : undefined;
      if (refusal || image) return cdp.send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
      const others = responseHeaders.filter(({ name }) => name.toLowerCase() !== "content-disposition");
      const headers = [...others, asAttachment(paused, request.name)];
      return cdp.send("Fetch.continueResponse", { requestId, responseCode, responseHeaders: headers });
    },
  });
  const referrerPolicy = "strictOriginWhenCrossOrigin";
  const navigation = cdp.send("Page.navigate", { url, referrer, referrerPolicy }, { timeout: 2 * ANSWER_TIMEOUT_MS });
  const reply = await untilAborted(within(ANSWER_TIMEOUT_MS, navigation), signal);
  if (!reply) throw new ErrandError("timeout", `${url} did not answer within ${ANSWER_TIMEOUT_MS / 1000} s.`);
  if (image) return await startDownload(context, { url: image, referrer }, signal);
  if (refusal) throw new ErrandError("failed", `Nothing was downloaded: ${refusal}`);
  if (!reply.isDownload) throw context.whyUnreachable(url) ?? loadFailure(url, reply.errorText ?? "no file came");
  if (context.downloads.begun === before) await within(ANNOUNCE_MS, context.downloads.began.next);
}

function header({ responseHeaders }: PausedRequest, wanted: string): string | undefined {
  return responseHeaders?.find(({ name }) => name.toLowerCase() === wanted)?.value;
}

function isWebPage(paused: PausedRequest): boolean {
  return /^text\/html/i.test(header(paused, "content-type") ?? "") && !header(paused, "content-disposition");
}

function whyNoFile(paused: PausedRequest, asked: string): string | undefined {
  const { responseStatusCode: status = 0, redirectedRequestId, request } = paused;
  if (status >= 300 || status === 204) return `${request.url} answered HTTP ${status}.`;
  const path = (url: string): string => new URL(url).pathname.replace(/\/$/, "");
  if (!isWebPage(paused) || !redirectedRequestId || path(request.url) === path(asked)) return undefined;
  return `${asked} led to the web page ${request.url}, so Errand may have been signed out. Open it to see.`;
}

function asAttachment(paused: PausedRequest, name: string | undefined): Protocol.Fetch.HeaderEntry {
  const given = /filename.*/is.exec(header(paused, "content-disposition") ?? "")?.[0];
  const filename =
    given ?? (name && `filename*=UTF-8''${encodeURIComponent(name.toWellFormed()).replaceAll("'", "%27")}`);
  return { name: "Content-Disposition", value: filename ? `attachment; ${filename}` : "attachment" };
}
