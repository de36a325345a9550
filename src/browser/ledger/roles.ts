// Decides which of an action's requests are its work. Any that carries the task's input is, whatever its host or path.
import { type Action, type Entry, endpointOf, isOpen, seen } from "./entries.ts";
import { confirmation, openedView } from "./messages.ts";
import { isDistinctive } from "./payload.ts";
import { needsToken, READ_METHOD } from "./rules.ts";
import { INCIDENTAL_ADDRESS, SEARCH_WORDS } from "./words.ts";

/**
 * `work` decides the outcome. A `side` write is incidental, and its failure is at most a warning. A `replaced` one was
 * retried, or passed on by a service worker. `own` is the page's background traffic.
 */
export type Role = "work" | "side" | "replaced" | "read" | "own";

export interface Judged {
  entry: Entry;
  role: Role;
  why: string;
}

export function hasFailed({ status = 0, error, lost, expiredAfter, reply }: Entry): boolean {
  return status >= 400 || reply?.says === "no" || Boolean(error ?? lost ?? expiredAfter);
}

export function isAccepted(entry: Entry): boolean {
  return entry.answeredAt !== undefined && !hasFailed(entry);
}

export function isWrite({ kind, method }: Entry): boolean {
  return kind !== "download" && !READ_METHOD.test(method);
}

/** Whether the action types into a search box, or submits one. */
export function isSearch(action: Action): boolean {
  const pressed = seen(action, "pressed");
  return action.kind === "edit"
    ? Boolean(seen(action, "edited")?.search) && !seen(action, "pressed")
    : Boolean(pressed && (pressed.search || SEARCH_WORDS.test(pressed.name)));
}

/** Whether it is a beacon, goes to an analytics URL, or is something that the page sends routinely. */
export function isIncidental(entry: Entry): boolean {
  const isRoutine = entry.carried.length === 0 && Boolean(entry.sentWhenIdle || entry.interval);
  return entry.kind === "beacon" || isRoutine || INCIDENTAL_ADDRESS.test(entry.url);
}

/** Whether the request clearly changes something: it carries input, is a mutation, or posts a form. */
export function isExplicit({ carried, method, payload, kind }: Entry): boolean {
  return (
    carried.length > 0 || payload?.graphql === "mutation" || /^(PUT|PATCH|DELETE)$/i.test(method) || kind === "page"
  );
}

/** A write with no sign of being the work. It may be a long poll, so it gets a shorter wait than other writes. */
export function isUnlikelyWork(entry: Entry): boolean {
  return isWrite(entry) && !isExplicit(entry) && (!entry.sameSite || isIncidental(entry));
}

function isRelayed({ entries }: Action): boolean {
  return entries.some((entry) => entry.fromWorker && isWrite(entry));
}

export function usesWorker(action: Action): boolean {
  return Boolean(seen(action, "toWorker")) || isRelayed(action);
}

function isCaused(entry: Entry, action: Action): boolean {
  // A service worker's reads only fill its cache, unless the page has handed it a write.
  if (entry.cause === "worker")
    return entry.inServiceWorker && !isWrite(entry) ? isRelayed(action) : usesWorker(action);
  if (entry.cause === "socket")
    return action.observations.values().some(({ socketSends }) => socketSends.includes(` ${entry.payload?.length} `));
  return entry.cause === "action" && !entry.own;
}

function initialRole(entry: Entry, action: Action, searches: boolean): [Role, string] {
  const { kind, cause, carried, sameSite } = entry;
  const caused = isCaused(entry, action);
  const carriesInput = carried.some((input) => caused || (isDistinctive(input) && !input.search));
  if (entry.withheld) return ["own", "it was not allowed to leave the browser"];
  if (kind === "download") return ["work", "the action asked for this file"];
  if (!caused && !(isWrite(entry) && (carriesInput || kind === "page"))) {
    if (entry.own && isWrite(entry)) return ["side", "the page's own timer sent it, without what was typed"];
    return cause === "load" ? ["read", "the page loads it"] : ["own", "the page sent it by itself"];
  }
  if (!isWrite(entry)) return ["read", "it only reads"];
  if (entry.payload?.graphql === "query") return ["read", "it is a GraphQL query"];
  if (searches && entry.payload?.graphql !== "mutation" && /^(POST|WS)$/.test(entry.method))
    return ["read", "it is a search"];
  if (action.kind === "passive" && kind !== "page") return ["read", "no input caused it"];
  if (entry.poll) return ["read", "it repeats an earlier request"];
  if (!caused && !sameSite && kind !== "page") return ["side", "the page sent it to another site by itself"];
  if (carriesInput) return ["work", "it carries what the task put in"];
  if (isExplicit(entry)) return ["work", "the action caused it, and it changes something"];
  if (!sameSite && (isIncidental(entry) || entry.keepalive)) return ["side", "it reports to another site"];
  const downloads = action.entries.some((other) => other.kind === "download");
  if (!sameSite && downloads && !isAccepted(entry)) return ["side", "the download is the work"];
  if (isIncidental(entry) && (action.kind === "edit" || action.navigated || downloads))
    return ["side", "it only reports the action"];
  const wentOn = action.kind === "edit" || action.ledTo || openedView(action);
  if (!sameSite && entry.error && wentOn) return ["side", "the page went on without the other site"];
  return ["work", "the action caused it"];
}

function hasSameBody({ payload: a }: Entry, { payload: b }: Entry): boolean {
  return a?.hash === b?.hash && a?.length === b?.length;
}

/** Whether `later` is a retry of `failed`. Saving another row to the same URL is not a retry. */
function isRetry(failed: Entry, later: Entry): boolean {
  if (later.since <= failed.since || endpointOf(failed) !== endpointOf(later)) return false;
  if (failed.lost === "aborted") return true;
  const [before, after] = [failed, later].map(({ url }) => url.replace(/\d{10,}/g, ""));
  if (later.since < (failed.answeredAt ?? failed.endedAt ?? Number.POSITIVE_INFINITY) || before !== after) return false;
  const sent = new Set(later.payload?.fields.map(String));
  // A retry may add fields. For example, a persisted GraphQL query is sent again with its full text.
  const extended =
    Boolean(failed.payload?.fields.length) && failed.payload?.fields.every((field) => sent.has(String(field)));
  return hasSameBody(failed, later) || Boolean(extended) || later.method === "PUT" || needsToken(failed.status);
}

function signsOf(entry: Entry): boolean[] {
  return [isExplicit(entry), !isIncidental(entry), entry.sameSite];
}

/** Whether `other` has every sign of being the work that `entry` has, and a further one. */
function outranks(other: Entry, entry: Entry): boolean {
  const [theirs, ours] = [signsOf(other), signsOf(entry)];
  return ours.every((sign, at) => !sign || theirs[at]) && ours.some((sign, at) => !sign && theirs[at]);
}

function revisedRole(entry: Entry, work: Entry[], samples: Entry[], action: Action): [Role, string] | undefined {
  if (entry.fromWorker && work.some((other) => other.cause === "worker" && endpointOf(other) === endpointOf(entry)))
    return ["replaced", "a service worker passed it on"];
  if (hasFailed(entry) && work.some((later) => isRetry(entry, later))) return ["replaced", "the page sent it again"];
  const above = samples.filter((other) => outranks(other, entry));
  if (above.length === 0 || !entry.carried.every((input) => above.some(({ carried }) => carried.includes(input))))
    return undefined;
  if (isIncidental(entry) || !entry.sameSite) return ["side", "another request carries the work"];
  // It stays work if it was accepted, or if it follows the save, since it may be the step that commits that save.
  const follows = above.every(({ answeredAt = Number.POSITIVE_INFINITY }) => answeredAt <= entry.since);
  if (isAccepted(entry) || (follows && !confirmation(action))) return undefined;
  return above.some((other) => isAccepted(other) || isOpen(other))
    ? ["side", "another request carries the work"]
    : undefined;
}

export function rolesOf(action: Action): Judged[] {
  const searches = isSearch(action);
  const judged = action.entries.map((entry): Judged => {
    const [role, why] = initialRole(entry, action, searches);
    return { entry, role, why };
  });
  const work = judged.flatMap(({ entry, role }) => (role === "work" && entry.kind !== "download" ? entry : []));
  // Compare against one request of each kind, so that a thousand similar writes cost no more than one.
  const groupKey = (entry: Entry): string =>
    `${signsOf(entry)} ${isAccepted(entry)} ${entry.carried.map(({ text }) => text)}`;
  const samples = [...new Map(work.toReversed().map((entry) => [groupKey(entry), entry])).values()];
  return judged.map((first) => {
    const { entry } = first;
    const second = first.role === "work" && entry.kind !== "download" && revisedRole(entry, work, samples, action);
    return second ? { entry, role: second[0], why: second[1] } : first;
  });
}

/** Whether the site clearly accepted the action's work. If text was typed, the write must carry the last value. */
export function hasEvidence(action: Action, judged = rolesOf(action)): boolean {
  const typed = action.inputs.findLast((input) => !input.search && isDistinctive(input));
  return judged.some(({ entry, role }) => {
    const isClear = typed ? entry.carried.includes(typed) : isExplicit(entry) || !isIncidental(entry);
    return role === "work" && isAccepted(entry) && !entry.fromWorker && isClear;
  });
}
