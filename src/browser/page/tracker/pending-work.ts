import {
  type Cause,
  type Chain,
  isLoop,
  newCause,
  type Progress,
  progressOf,
  roleOfTimer,
  type WorkKind,
} from "./causes.ts";
import { CHANNEL, SHORT_TIMER_MS } from "./channel.ts";
import { dictionary, listen, matches, nextTask, now, publish, setTimeout, slice, subscribe } from "./natives.ts";

const REMEMBERED_KEYS = 2000;
const SHORTEST_TRANSITION_MS = 30;
/** A callback whose one statement is such as `field.focus()`. */
const ONLY_FOCUSES = /^(function ?\(\)|\(\) ?=>)[\s{]*[\w$.?]+(\(["'][^"']*["']\)\??)?\.(focus|select)\(\)[\s;}]*$/;

/** Something that the page has started and will be called back for. */
export interface Work extends Chain {
  id: number;
  cause?: Cause;
}

interface Pending {
  cause: Cause;
  label: string;
  since: number;
  type: string;
  repeats: boolean;
  /** Of a timeout that may stand for the end of a transition. */
  timeout?: WorkKind;
}

const load = newCause("load");
/** The load, and then the last action. */
let current = load;
let watching = true;
let started = 0;
const pending = dictionary<Pending>();
let briefCount = 0;
/** Work that the page was seen to start with no action under way. */
let backgroundKeys = dictionary<true>();
let backgroundKeyCount = 0;
/** Whose callback is running. In a callback that no hook covers, nobody knows. */
let scope: Work | undefined;
let scopeCount = 0;

let observes = false;

export const BACKGROUND: Work = { id: 0 };

/** Whose doing it is that the page starts this now. */
export function causeOf(key: string): Cause | undefined {
  // An action may begin while a frame is still arriving, whose scripts it has not set off.
  if (watching && !current.gotInput && document.currentScript && document.readyState === "loading") return load;
  if (scope?.cause) return scope.cause;
  if (watching && !scope) return backgroundKeys[key] ? undefined : current;
  if (!backgroundKeys[key] && ++backgroundKeyCount > REMEMBERED_KEYS) {
    backgroundKeys = dictionary();
    backgroundKeyCount = 0;
  }
  backgroundKeys[key] = true;
  return undefined;
}

export function start(kind: WorkKind): Work {
  const cause = causeOf(kind.key);
  if (!cause) return BACKGROUND;
  const { request, delayMs = 0, label } = kind;
  const before = scope?.progress;
  const type = request ? "request" : delayMs > SHORT_TIMER_MS ? roleOfTimer(cause, kind, before) : "brief";
  if (!type) return BACKGROUND;
  const progress = request === "body" ? before : request && progressOf(cause, kind);
  if (request ? request !== "body" && !progress : isLoop(cause, kind, scope ?? BACKGROUND, scopeCount)) {
    cause.polling ||= cause.repeatsRequest;
    return BACKGROUND;
  }
  if (request) noteProgress(progress);
  const work = {
    id: ++started,
    cause,
    progress,
    answeredAt: scope?.answeredAt,
    depth: request ? 0 : (scope?.depth ?? 0) + 1,
  };
  const mayEndTransition =
    kind.runEarly && type === "brief" && delayMs >= SHORTEST_TRANSITION_MS && before !== "failure";
  const timeout = mayEndTransition ? kind : undefined;
  pending[work.id] = { cause, label, since: now(), type, repeats: progress === "repeat", timeout };
  if (type === "brief" && !timeout) briefCount++;
  if (kind.timeoutMs) setTimeout(() => finish(work), kind.timeoutMs);
  return work;
}

export function finish({ id }: Work): void {
  const work = pending[id];
  if (!work) return;
  delete pending[id];
  if (work.type !== "brief" || work.timeout || --briefCount === 0) publish(CHANNEL.idle);
}

/** Until this task ends, whatever the page starts has the same cause as `work`. */
export function enter(work: Work): void {
  const entered = ++scopeCount;
  scope = watching || work.cause ? work : undefined;
  if (!scope) return;
  nextTask(() => {
    if (entered === scopeCount) scope = undefined;
  });
}

export function enterAction(): void {
  if (watching) enter({ id: 0, cause: current });
}

export function resume(work: Work): void {
  enter(work.progress ? { ...work, answeredAt: now() } : work);
  finish(work);
}

/** The page watches some element's size or visibility. */
export function noteObserver(): void {
  observes = true;
}

function noteProgress(progress: Progress): void {
  if (scope?.cause) scope = { ...scope, progress };
}

for (const type of ["pointermove", "pointerdown", "pointerup", "keydown", "keyup", "beforeinput", "change", "drop"]) {
  const onInput = (): void => {
    // Each keystroke may restart a debounce, which does not make it a loop.
    if (type !== "change") current.loops = dictionary();
    current.gotInput = true;
    enterAction();
  };
  listen(window, type, (event: Event) => event.isTrusted && watching && onInput(), true);
}
listen(
  window,
  "input",
  () => {
    current.typed ||= watching;
  },
  true,
);

for (const type of ["readystatechange", "DOMContentLoaded", "load"])
  listen(window, type, () => watching && enter({ id: 0, cause: load }), { capture: true, passive: true });

// What a page sends as it goes, such as the release of a lock, is no work of the action that left it.
for (const type of ["beforeunload", "pagehide"]) listen(window, type, () => enter(BACKGROUND), true);

const { navigation } = window as { navigation?: EventTarget };
if (navigation)
  listen(navigation, "navigate", (event: { downloadRequest?: string | null }) => {
    if (typeof event.downloadRequest === "string") noteProgress("work");
  });

function noteException(error: unknown): void {
  const message: string = slice(`${(error as Error | undefined)?.message ?? error}`, 0, 2000);
  const cause = causeOf(message);
  if (cause?.gotInput) cause.exception ??= message;
}
listen(window, "error", (event: ErrorEvent) => noteException(event.message));
listen(window, "unhandledrejection", (event: PromiseRejectionEvent) => noteException(event.reason));

subscribe(CHANNEL.begin, ({ detail }) => {
  current = newCause(detail === "passive" ? "passive" : "input");
  watching = true;
  enterAction();
});

subscribe(CHANNEL.end, () => {
  watching = false;
});

subscribe(CHANNEL.runEarly, ({ detail }) => nextTask(() => pending[detail]?.timeout?.runEarly?.()));

subscribe(CHANNEL.ask, () => {
  const { kind, polling, exception = "" } = current;
  let answer = `${started}\0${observes}\0${watching && polling && kind === "input" ? "polling" : ""}\0${exception}`;
  for (const id in pending) {
    const { cause, label, since, type, repeats, timeout } = pending[id] as Pending;
    const source = cause.kind !== "input" ? "load" : cause.typed ? "typing" : "action";
    answer += `\0${id} ${cause.id} ${source} ${watching && cause === current} ${type} ${repeats}`;
    answer += ` ${now() - since} ${timeout?.delayMs ?? 0} ${matches(ONLY_FOCUSES, timeout?.source ?? "")} ${label}`;
  }
  publish(CHANNEL.answer, answer);
});
