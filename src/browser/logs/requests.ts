import { clip } from "../../core/page-text.ts";
import type { Entry } from "../ledger/entries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { receiptFields } from "../ledger/payload.ts";
import type { Tab } from "../tab/tab.ts";
import { hideCredentials, isCredential } from "./credentials.ts";

const KEPT_REQUESTS = 200;
const URL_CHARS = 300;
const BODY_CHARS = 4000;

/** The ledger's latest requests, by the numbers that callers know them by. The ledger itself forgets them sooner. */
export class RequestLog {
  readonly #numbers = new Map<Entry, number>();
  #last = 0;

  constructor(ledger: Ledger) {
    ledger.observers.add((entry) => {
      // A development server sends hundreds of scripts, which matter only if they fail.
      if (this.#numbers.has(entry) || entry.kind === "socket" || (entry.kind === "asset" && !isBroken(entry))) return;
      this.#numbers.set(entry, ++this.#last);
      if (this.#numbers.size > KEPT_REQUESTS) this.#numbers.delete(this.#numbers.keys().next().value as Entry);
    });
  }

  of({ targetId }: Tab): { id: number; entry: Entry }[] {
    return [...this.#numbers].flatMap(([entry, id]) => (entry.tabId === targetId ? { id, entry } : []));
  }
}

export function isBroken({ status = 0, error }: Entry): boolean {
  return status >= 400 || error !== undefined;
}

function masked({ owner }: Tab, text: string, chars: number): string {
  return clip(hideCredentials(text, owner.ledger.mask), chars);
}

/** Such as `GET http://localhost:5173/api/orders 500 (12 ms)`. */
export function requestLine(tab: Tab, entry: Entry): string {
  const { method, url, status, error, lost, redirectedTo, since, answeredAt } = entry;
  const failure = error && (tab.owner.whyUnreachable(redirectedTo ?? url)?.message ?? error);
  const words = [
    `${method} ${masked(tab, url, URL_CHARS)}`,
    redirectedTo && `-> ${masked(tab, redirectedTo, URL_CHARS)}`,
    status,
    failure ?? (answeredAt ? `(${Math.round(answeredAt - since)} ms)` : lost ? "(given up)" : "(no answer yet)"),
  ];
  return words.filter(Boolean).join(" ");
}

function contentType(headers: Entry["requestHeaders"] = {}): string {
  return Object.entries(headers).find(([name]) => name.toLowerCase() === "content-type")?.[1] ?? "";
}

/** Hidden fields and scripts hold tokens under any name. */
function withoutMarkup(html: string): string {
  const text = new HTMLRewriter()
    .on("script, style", { element: (element) => void element.remove() })
    .transform(html)
    .replace(/<[^<>]*>/g, " ");
  return text.replace(/\s+/g, " ").trim();
}

async function bodiesOf(tab: Tab, entry: Entry): Promise<{ sent?: string; received?: string }> {
  const { id: requestId, frameId, payload, answeredAt, requestHeaders, responseHeaders } = entry;
  const { cdp } = tab.frames.get(frameId) ?? tab;
  const [post, response] = await Promise.all([
    payload && cdp.send("Network.getRequestPostData", { requestId }).catch(() => undefined),
    cdp.send("Network.getResponseBody", { requestId }).catch(() => undefined),
  ]);
  const isText = post && !post.base64Encoded && !contentType(requestHeaders).startsWith("multipart/");
  const sent = isText ? post.postData : JSON.stringify(payload && receiptFields(payload, tab.owner.ledger.mask));
  if (!response) return { sent, received: answeredAt ? "(Chromium does not have the body.)" : undefined };
  if (response.base64Encoded) return { sent, received: "(The body is not text.)" };
  return {
    sent,
    received: contentType(responseHeaders).includes("html") ? withoutMarkup(response.body) : response.body,
  };
}

/** One request with its headers and bodies. */
export async function requestDetails(tab: Tab, entry: Entry): Promise<string> {
  const { sent, received } = await tab.watchdog.guard(bodiesOf(tab, entry));
  const section = (title: string, headers: Entry["requestHeaders"] = {}, body?: string): string[] => [
    `${title}:`,
    ...Object.entries(headers).map(
      ([name, value]) => `  ${name}: ${isCredential(name) ? "***" : masked(tab, value, URL_CHARS)}`,
    ),
    ...(body ? [masked(tab, body, BODY_CHARS)] : []),
  ];
  return [
    requestLine(tab, entry),
    ...section("Request", entry.requestHeaders, sent),
    ...(entry.responseHeaders ? section("Response", entry.responseHeaders, received) : []),
  ].join("\n");
}
