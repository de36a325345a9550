// What the ledger holds. These are facts only: `roles.ts`, `waiting.ts` and `outcome.ts` say what they mean.
import type { Observation } from "../page/effects.ts";
import type { SENDER_FLAGS } from "../page/tracker/channel.ts";
import type { Payload } from "./payload.ts";
import type { Reply } from "./reply.ts";

/** Something that the task put into a page. */
export interface Input {
  /** What was typed or chosen, or a file's name. */
  text: string;
  file?: boolean;
  password?: boolean;
  /** It went into a search box. */
  search?: boolean;
}

/** A request, a socket's message or a download. Times are as `performance.now()` gives them. */
export interface Entry extends Partial<Record<keyof typeof SENDER_FLAGS, boolean>> {
  id: string;
  /** An `asset` is a script or a style sheet, and a `frame` an iframe's document. */
  kind: "page" | "frame" | "request" | "beacon" | "socket" | "download" | "asset";
  /** `page` is whatever the page does by itself. A worker's and a socket's cause is known only from the rest of the action. */
  cause: "action" | "load" | "page" | "worker" | "socket";
  tabId: string;
  frameId?: string;
  method: string;
  url: string;
  /** It goes to the site of the page, or of the frame that got the input. */
  sameSite: boolean;
  payload?: Payload;
  requestHeaders?: Record<string, string>;
  responseHeaders?: Record<string, string>;
  /** The action's inputs that are in its address or body. */
  carried: Input[];
  /** The page has sent the like when left alone. */
  familiar?: boolean;
  /** An earlier request for this address never ended. */
  endless?: boolean;
  since: number;
  /** When it got a connection, when its status came, and when all that can be known of it was. */
  sentAt?: number;
  answeredAt?: number;
  endedAt?: number;
  status?: number;
  /** The last address that it was redirected to. */
  redirectedTo?: string;
  firstRedirect?: string;
  /** A service worker answered in the site's place. */
  fromWorker?: boolean;
  inServiceWorker?: boolean;
  reply?: Reply;
  retryAfterSecs?: number;
  /** Its body is being fetched from Chromium. */
  reading?: boolean;
  /** Chromium's name for a network error. */
  error?: string;
  /** It can get no answer: the page gave it up or was left by a script or a link, or its socket closed. */
  lost?: "aborted" | "left" | "followed" | "closed";
  /** It waits for approval, or was not approved, so no site has had it. */
  withheld?: boolean;
  /** The limit that it has outlasted, in seconds. */
  expiredAfter?: number;
}

/** One step's input, and all that came of it. */
export interface Action {
  id: number;
  /** A `commit` is a click, a key or an upload; an `edit` types or chooses; a `passive` one opens, scrolls or waits. */
  kind: "commit" | "edit" | "passive";
  tabId: string;
  /** The page's address when it began. */
  url: string;
  step?: number;
  since: number;
  summary(): string | undefined;
  /** Those not yet saved when it began, and its own. */
  inputs: Input[];
  ownInput?: Input;
  entries: Entry[];
  /** The latest from each frame, by its document. */
  observations: Map<number, Observation>;
  /** What its `alert()` dialogs said. */
  alerts: string[];
  /** Hashes of the text that the page showed before, and whether that page was one to sign in on. */
  knownText: number[];
  onSignIn?: boolean;
  /** The texts with which the page objected to earlier actions. */
  earlierRefusals: string[];
  /** What the site answered to reads that failed and had nothing to do with any input. All actions share the list. */
  unrelatedErrors: string[];
  /** A socket of its page had closed, and none had taken its place. */
  socketClosed?: boolean;
  /** The address that it led to, if it brought another document, route or tab. */
  ledTo?: string;
  navigated?: boolean;
  /** Some frame has had another document since it began. */
  newDocuments?: boolean;
  /** Its tab has had another document since, by whatever cause, so its inputs are in no field any more. */
  inputsGone?: boolean;
  /** It opened a dialog, a window or a file chooser, or began a download. */
  handedOn?: boolean;
  /** Its own wait is over, so what it has not done by now counts. */
  waited?: boolean;
  /** The page was about to be left, so nothing that comes later is its doing. */
  closed?: boolean;
  /** An `expect` has found what it was to bring about. */
  confirmed?: boolean;
  /** It belongs to an earlier turn. */
  earlier?: boolean;
}

export function isOpen({ answeredAt, endedAt, expiredAfter }: Entry): boolean {
  return answeredAt === undefined && endedAt === undefined && expiredAfter === undefined;
}

/** It only reads, and does not ask after an action's work. */
export function isUnrelatedRead({ method, payload, cause, poll, carried }: Entry): boolean {
  if (payload?.graphql === "query") return carried.length === 0 && !(cause === "action" && poll);
  return method === "GET" && (cause === "page" || cause === "load");
}

export function endpointOf({ method, url }: Pick<Entry, "method" | "url">): string {
  return `${method} ${url.split("?", 1)[0]}`;
}

/** The same for each time that a page opens its long poll. */
export function endlessKey(url: string): string {
  return url.slice(0, 500).replace(/[?#].*/s, (query) => query.replace(/=[^&]*\d[^&]*/g, "="));
}

export function seen<Key extends keyof Observation>(action: Action, key: Key): Observation[Key] | undefined {
  return action.observations.values().find((observation) => observation[key])?.[key];
}
