// What the ledger holds. These are facts only: `roles.ts`, `waiting.ts` and `outcome.ts` say what they mean.
import type { Observation } from "../page/effects.ts";
import type { SENDER_FLAGS } from "../page/tracker/channel.ts";
import type { Payload } from "./payload.ts";
import type { Reply } from "./reply.ts";

/** A value that the task entered into a page. */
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
  /** `page` is the page's background traffic. `roles.ts` decides whether the action caused a `worker` or `socket` entry. */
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
  /** The page has sent a similar request before, with no action to cause it. */
  sentWhenIdle?: boolean;
  /** An earlier request for this address never ended. */
  endless?: boolean;
  since: number;
  /** When it got a connection, when its status arrived, and when it finished or failed. */
  sentAt?: number;
  answeredAt?: number;
  endedAt?: number;
  status?: number;
  /** The last address that it was redirected to. */
  redirectedTo?: string;
  firstRedirect?: string;
  /** A service worker answered instead of the site. */
  fromWorker?: boolean;
  inServiceWorker?: boolean;
  reply?: Reply;
  retryAfterSecs?: number;
  /** Its body is being fetched from Chromium. */
  reading?: boolean;
  /** Chromium's name for a network error. */
  error?: string;
  /** Why no answer can come: the page aborted it, a script or a link left the page, or its socket closed. */
  lost?: "aborted" | "left" | "followed" | "closed";
  /** It is waiting for approval, or was denied, so it has not left the browser. */
  withheld?: boolean;
  /** It was withheld for good, which fails the step. */
  declined?: boolean;
  /** The timeout that it exceeded, in seconds. */
  expiredAfter?: number;
}

/** One step's input, and everything that it caused. */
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
  /** The action's own inputs, and earlier ones that were still unsaved when it began. */
  inputs: Input[];
  ownInput?: Input;
  entries: Entry[];
  /** Each frame's latest observation, keyed by its document. */
  observations: Map<number, Observation>;
  /** What its `alert()` dialogs said. */
  alerts: string[];
  /** Hashes of the text that the page showed before the action, and whether it was a sign-in page. */
  knownText: number[];
  onSignIn?: boolean;
  /** The error messages that the page showed for earlier actions. */
  earlierRefusals: string[];
  /** What the site answered to reads that failed and had nothing to do with any input. All actions share the list. */
  unrelatedErrors: string[];
  /** A socket of its page had closed, and had not been reopened. */
  socketClosed?: boolean;
  /** Where it led, if it loaded another document, changed the route or opened a tab. */
  ledTo?: string;
  navigated?: boolean;
  /** Some frame has loaded a new document since the action began. */
  newDocuments?: boolean;
  /** Its tab has loaded a new document since, for any reason, so the fields no longer hold its inputs. */
  inputsGone?: boolean;
  /** It opened a dialog, a window or a file chooser, or began a download. */
  openedOther?: boolean;
  /** Errand has finished waiting for it, so a request that is still missing can now count as a failure. */
  waited?: boolean;
  /** The page was about to be left, so later requests are not attributed to this action. */
  closed?: boolean;
  /** A later `expect` passed, which confirms that the action worked. */
  confirmed?: boolean;
  /** A later step has acted on its page, or read it. */
  followed?: boolean;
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

export function seen<Key extends keyof Observation>(action: Action, key: Key): Observation[Key] | undefined {
  return action.observations.values().find((observation) => observation[key])?.[key];
}
