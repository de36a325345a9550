import { CHANNEL } from "./channel.ts";
import { dictionary, listen, nextTask, now, publish, setTimeout, subscribe } from "./natives.ts";

/** Work that keeps repeating is a ticker or a poll. It is followed for this long, in case it ends. */
const LOOP_MS = { load: 250, action: 700 };
/** One callback may be set with this many delays before it counts as a loop. */
const VARIED_ROUNDS = 4;
const REMEMBERED_KEYS = 2000;

/** Something that the page has started and will be called back for. */
export interface Work {
  id: number;
  /** The action that caused it, if one did. The page's load is action 0. */
  action: number | undefined;
}

export interface WorkKind {
  /** The same for each round of a loop. */
  key: string;
  /** The same for each round of a loop whose delay varies. */
  family?: string;
  label: string;
  /** How soon it is due. */
  delayMs?: number;
  /** For work that may never call back: how long to wait. */
  timeoutMs?: number;
  loopMs?: number;
  isRequest?: boolean;
}

let action = 0;
let watching = true;
let started = 0;
let pending = dictionary<string>();
let pendingCount = 0;
let firstSeen = dictionary<number>();
let rounds = dictionary<number>();
let repeatsRequest = false;
/** The action began a loop of requests, which is no longer followed. */
let polling = false;
/** Work that the page was seen to start with no action under way. */
let backgroundKeys = dictionary<true>();
let backgroundKeyCount = 0;
/** Whose callback is running. In a callback that no hook covers, nobody knows. */
let scope: "action" | "background" | undefined;
let scopeCount = 0;

export const BACKGROUND: Work = { id: 0, action: undefined };

function isCaused({ key, family, delayMs = 0, loopMs, isRequest }: WorkKind): boolean {
  if (!watching || scope === "background") {
    if (!backgroundKeys[key] && ++backgroundKeyCount > REMEMBERED_KEYS) {
      backgroundKeys = dictionary();
      backgroundKeyCount = 0;
    }
    backgroundKeys[key] = true;
    return false;
  }
  if (!scope && backgroundKeys[key]) return false;
  if (family) {
    firstSeen[family] ??= now();
    rounds[family] = (rounds[family] ?? 0) + 1;
  }
  const since = firstSeen[family && (rounds[family] ?? 0) > VARIED_ROUNDS ? family : key];
  if (since !== undefined) {
    repeatsRequest ||= isRequest === true;
    const followed = now() + delayMs - since <= (loopMs ?? LOOP_MS[action ? "action" : "load"]);
    polling ||= !followed && repeatsRequest && action > 0;
    return followed;
  }
  firstSeen[key] = now();
  return true;
}

export function start(kind: WorkKind): Work {
  if (!isCaused(kind)) return BACKGROUND;
  const work = { id: ++started, action };
  pending[work.id] = kind.label;
  pendingCount++;
  if (kind.timeoutMs) setTimeout(() => finish(work), kind.timeoutMs);
  return work;
}

export function finish({ id }: Work): void {
  if (pending[id] === undefined) return;
  delete pending[id];
  if (--pendingCount === 0) publish(CHANNEL.idle);
}

/** Until this task ends, whatever the page starts has the same cause as `work`. */
export function enter(work: Work): void {
  if (!watching) return;
  scope = work.action === action ? "action" : "background";
  const entered = ++scopeCount;
  nextTask(() => {
    if (entered === scopeCount) scope = undefined;
  });
}

function forgetLoops(): void {
  firstSeen = dictionary();
  rounds = dictionary();
}

export function resume(work: Work): void {
  enter(work);
  finish(work);
}

for (const type of ["pointermove", "pointerdown", "pointerup", "keydown", "keyup", "beforeinput", "change", "drop"]) {
  const onInput = (): void => {
    // Each keystroke may restart a debounce, which does not make it a loop.
    if (type !== "change") forgetLoops();
    enter({ id: 0, action });
  };
  listen(window, type, (event: Event) => event.isTrusted && onInput(), true);
}

subscribe(CHANNEL.begin, () => {
  action++;
  watching = true;
  pending = dictionary();
  pendingCount = 0;
  repeatsRequest = polling = false;
  forgetLoops();
  enter({ id: 0, action });
});

subscribe(CHANNEL.end, () => {
  watching = false;
});

subscribe(CHANNEL.ask, () => {
  let answer = `${started}\n${polling ? "polling" : ""}`;
  for (const id in pending) answer += `\n${pending[id]}`;
  publish(CHANNEL.answer, answer);
});
