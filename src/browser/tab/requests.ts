import { getDomain } from "tldts";
import type { NavigationTracker } from "./navigation-tracker.ts";

const MAX_FIELDS = 200;
/** After these a page gets a new token, so its retry has another body. */
export const NEEDS_TOKEN = [401, 403, 419];

/** What Chromium's network service tells of a request, which may come before or after the page tells of it. */
export interface Transfer {
  /** When it went out. */
  sentAt?: number;
  /** Of its body. */
  length?: string;
  /** Also of a response that the page never gets. */
  status?: number;
}

export interface TrackedRequest {
  method: string;
  url: string;
  status?: number;
  tab: NavigationTracker;
  frameId?: string;
  /** The number of the action during which it began. */
  action: number;
  since: number;
  /** It may have found all the browser's connections to its host taken. */
  queued?: boolean;
  transfer: Transfer;
  /** `other` is a read, or another site's. */
  kind: "write" | "download" | "other";
  /** It loads the tab's next page. */
  main?: boolean;
  /** An action sent it to its own site, with nothing else under way. */
  alone?: boolean;
  keepalive?: boolean;
  /** A hash. Of a file or a large body, Chromium gives only the length. */
  body?: number | bigint;
  /** Nobody waits for its end. */
  mayStayOpen?: boolean;
  /** It belongs to an earlier turn. */
  earlier?: boolean;
  expired?: boolean;
  /** Set once it has failed. */
  failure?: { at: number; aborted: boolean; retract(): unknown };
}

export function siteOf(url: string): string | undefined {
  const host = URL.parse(url)?.hostname;
  return (host && getDomain(host, { allowPrivateDomains: true })) || host;
}

export function fieldNames(body = ""): string[] {
  const parts = body
    .matchAll(/form-data; name="(.*?)"/g)
    .map(([, name]) => name as string)
    .toArray();
  return (parts.length > 0 ? parts : [...new URLSearchParams(body).keys()]).slice(0, MAX_FIELDS);
}

export function sameEndpoint(a: TrackedRequest, b: TrackedRequest): boolean {
  return a.method === b.method && a.url.split("?")[0] === b.url.split("?")[0];
}

export function sameBody(a: TrackedRequest, b: TrackedRequest): boolean {
  const { length } = a.transfer;
  return a.body === b.body && (a.body !== undefined || (length !== undefined && length === b.transfer.length));
}

/** Whether the page sent `later` to make up for `failed`. Another row that goes to the same address is no retry. */
export function isRetry(failed: TrackedRequest, later: TrackedRequest): boolean {
  if (!failed.failure || later.since < failed.failure.at || !sameEndpoint(failed, later)) return false;
  const [before, after] = [failed, later].map(({ url }) => url.replace(/\d{10,}/g, ""));
  const replaces = later.method === "PUT" || NEEDS_TOKEN.includes(failed.status ?? 0);
  return failed.failure.aborted || (before === after && (sameBody(failed, later) || replaces));
}
