// Chromium reports neither timers nor what caused a request, so the page's ways of starting work are wrapped.
// Each wrapper is a Proxy of the native function, and changes nothing about what it does.
import { CHANNEL } from "./channel.ts";
import {
  apply,
  dictionary,
  header,
  headersOf,
  listen,
  type Native,
  NativeProxy,
  nextTask,
  promiseThen,
  publish,
  requestAnimationFrame,
  slice,
  sourceOf,
} from "./natives.ts";
import { BACKGROUND, enter, finish, resume, start, type Work, type WorkKind } from "./pending-work.ts";

const SHORT_TIMER_MS = 600;
const IDLE_MS = 1500;
const REPLY_MS = 500;

// biome-ignore lint/suspicious/noExplicitAny: the receiver and arguments are the page's
type Wrapper = (call: () => any, args: any[], self: any) => unknown;

function hook(owner: object | undefined, name: string | symbol, wrapper: Wrapper): void {
  const methods = owner as Record<string | symbol, Native> | undefined;
  if (!methods?.[name]) return;
  methods[name] = new NativeProxy(methods[name], {
    apply: (native, self, args) => wrapper(() => apply(native, self, args), args, self),
  });
}

function hookScheduler(set: string, clears: string[], scheduled: Record<string, Work | undefined>): void {
  const takesDelay = set.startsWith("set");
  hook(window, set, (call, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return call();
    const delayMs = takesDelay ? +args[1] || 0 : 0;
    const source: string = sourceOf(callback);
    const family = `${source.length} ${slice(source, 0, 80)}`;
    const kind = {
      key: `${delayMs} ${family}`,
      family,
      label: "a timer",
      delayMs,
      timeoutMs: set === "requestIdleCallback" ? IDLE_MS : undefined,
    };
    const schedule = (): Work => (delayMs > SHORT_TIMER_MS ? BACKGROUND : start(kind));
    args[0] = function (this: unknown, ...given: unknown[]): unknown {
      const work = scheduled[id] ?? BACKGROUND;
      resume(work);
      if (set === "setInterval") scheduled[id] = schedule();
      else delete scheduled[id];
      return apply(callback, this, given);
    };
    // An idle period comes only after a frame.
    if (set === "requestIdleCallback") requestAnimationFrame(() => {});
    const id: number = call();
    scheduled[id] = schedule();
    return id;
  });
  for (const clear of clears) {
    hook(window, clear, (call, args) => {
      const id = +args[0];
      finish(scheduled[id] ?? BACKGROUND);
      delete scheduled[id];
      return call();
    });
  }
}

const timers = dictionary<Work>();
hookScheduler("setTimeout", ["clearTimeout"], timers);
hookScheduler("setInterval", ["clearInterval"], timers);
hookScheduler("requestAnimationFrame", ["cancelAnimationFrame"], dictionary());
hookScheduler("requestIdleCallback", ["cancelIdleCallback"], dictionary());

function follow<T>(promise: Promise<T>, kind: WorkKind, isEndless?: (value: T) => boolean): Promise<T> {
  const work = start(kind);
  const onValue = (value: T): T => {
    resume(work);
    if (isEndless?.(value)) enter(BACKGROUND);
    return value;
  };
  return promiseThen(promise, onValue, (error: unknown) => {
    resume(work);
    throw error;
  });
}

function requestKind(url: string, body: unknown): WorkKind {
  // Long numbers are cache busters, which would make each round of a poll look new.
  let key = "";
  let digits = "";
  for (let i = 0; i <= url.length && i < 500; i++) {
    const char = url[i] ?? "";
    if (char >= "0" && char <= "9") digits += char;
    else {
      key += (digits.length < 8 ? digits : "") + char;
      digits = "";
    }
  }
  return { key: typeof body === "string" ? key + slice(body, 0, 500) : key, label: url, isRequest: true };
}

function isEventStream(type: string | null): boolean {
  return slice(type ?? "", 0, 17) === "text/event-stream";
}

hook(window, "fetch", (call, args) =>
  follow(call(), requestKind(`${args[0]?.url ?? args[0]}`, args[1]?.body), (response) =>
    isEventStream(header(headersOf(response), "content-type")),
  ),
);

let serial = 0;
for (const name of ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]) {
  hook(Response.prototype, name, (call, _, response) => follow(call(), { key: `${serial++}`, label: response.url }));
}
const READING = { key: "read", label: "a streamed response", timeoutMs: REPLY_MS, loopMs: 3000 };
hook(ReadableStreamDefaultReader.prototype, "read", (call) => follow(call(), READING));
hook(ReadableStream.prototype, Symbol.asyncIterator, (call) => {
  const chunks = call();
  hook(chunks, "next", (next) => follow(next(), READING));
  return chunks;
});
for (const name of ["text", "arrayBuffer"]) {
  hook(Blob.prototype, name, (call) => follow(call(), { key: name, label: "a file being read" }));
}

/** Follows work that ends with one of the target's events. */
function followEvents(target: EventTarget, types: string[], kind: WorkKind): void {
  const work = start(kind);
  if (work === BACKGROUND) return;
  for (let i = 0; i < types.length; i++) listen(target, types[i], () => resume(work), { once: true, capture: true });
}

const requests = new WeakMap<XMLHttpRequest, { url: string; work: Work }>();
const requestOf = requests.get.bind(requests);
const setRequest = requests.set.bind(requests);
hook(XMLHttpRequest.prototype, "open", (call, args, xhr) => {
  const result = call();
  const earlier = requestOf(xhr);
  setRequest(xhr, { url: `${args[1]}`, work: BACKGROUND });
  if (earlier) finish(earlier.work);
  else {
    const onChange = (): void => {
      const work = requestOf(xhr)?.work ?? BACKGROUND;
      if (xhr.readyState === 4) resume(work);
      else if (xhr.readyState === 2 && isEventStream(xhr.getResponseHeader("content-type"))) finish(work);
    };
    listen(xhr, "readystatechange", onChange, true);
  }
  return result;
});
hook(XMLHttpRequest.prototype, "send", (call, args, xhr) => {
  const result = call();
  const request = requestOf(xhr);
  if (request && xhr.readyState === 1) request.work = start(requestKind(request.url, args[0]));
  return result;
});

function hookEvents(owner: object | undefined, names: string[], types: string[], label: string, on?: Native): void {
  for (const name of names) {
    hook(owner, name, (call, _, self) => {
      const result = call();
      followEvents(on?.(result) ?? self, types, { key: label, label, timeoutMs: REPLY_MS });
      return result;
    });
  }
}

hookEvents(WebSocket.prototype, ["send"], ["message", "close"], "a reply on a WebSocket");
hookEvents(Worker.prototype, ["postMessage"], ["message", "error"], "a reply from a worker");
hookEvents(
  FileReader.prototype,
  ["readAsText", "readAsDataURL", "readAsArrayBuffer"],
  ["loadend"],
  "a file being read",
);
hookEvents(History.prototype, ["back", "forward", "go"], ["popstate"], "a move in the history", () => window);
hookEvents(IDBFactory.prototype, ["open"], ["success", "error"], "a database", (request) => request);
// Unlike a reply, its end is sure to come.
hook(IDBDatabase.prototype, "transaction", (call) => {
  const transaction = call();
  followEvents(transaction, ["complete", "abort"], { key: "transaction", label: "a transaction" });
  return transaction;
});

// Frameworks render in slices, which they chain by messages.
hook(MessagePort.prototype, "postMessage", (call) => {
  const work = start({ key: "message", label: "rendering", loopMs: 3000 });
  nextTask(() => enter(work));
  const result = call();
  nextTask(() => finish(work));
  return result;
});
hook((window as { Scheduler?: { prototype: object } }).Scheduler?.prototype, "postTask", (call, args) =>
  args[1]?.delay > SHORT_TIMER_MS ? call() : follow(call(), { key: "task", label: "rendering" }),
);
hook(Document.prototype, "startViewTransition", (call) => {
  const transition = call();
  const work = start({ key: "transition", label: "a view transition" });
  const done = (): void => finish(work);
  promiseThen(transition.finished, done, done);
  return transition;
});

// An observer makes its first report after the next frame.
for (const { prototype } of [IntersectionObserver, ResizeObserver]) {
  hook(prototype, "observe", (call) => {
    const work = start({ key: "observe", label: "rendering", timeoutMs: 100 });
    if (work !== BACKGROUND) requestAnimationFrame(() => nextTask(() => nextTask(() => finish(work))));
    return call();
  });
}

hook(Element.prototype, "attachShadow", (call) => {
  publish(CHANNEL.shadow);
  return call();
});
