// Chromium reports neither timers nor what caused a request, so the page's ways of starting work are wrapped.

import { DURATIONS } from "../../ledger/rules.ts";
import { SMALL_WINDOW, VIEWPORT } from "../viewport.ts";
import type { WorkKind } from "./causes.ts";
import "./held-messages.ts";
import "./popups.ts";
import "./clipboard.ts";
import { CHANNEL } from "./channel.ts";
import { follow, hook, hookGetter } from "./hook.ts";
import { listen, type Native, nextTask, promiseThen, publish, requestAnimationFrame } from "./natives.ts";
import { BACKGROUND, causeOf, enter, enterMessage, finish, noteObserver, resume, start } from "./pending-work.ts";
import "./request-hooks.ts";
import "./timers.ts";
import "./wanted-features.ts";

const REPLY_MS = DURATIONS.reply;

const READING = { key: "read", label: "a streamed response", timeoutMs: REPLY_MS, loopMs: 3000 };
hook(ReadableStreamDefaultReader.prototype, "read", (call) => follow(call(), start(READING)));
hook(ReadableStream.prototype, Symbol.asyncIterator, (call) => {
  const chunks = call();
  hook(chunks, "next", (next) => follow(next(), start(READING)));
  return chunks;
});
for (const name of ["text", "arrayBuffer"]) {
  hook(Blob.prototype, name, (call) => follow(call(), start({ key: name, label: "a file being read" })));
}

/** Follows work that ends with one of the target's events. */
function followEvents(target: EventTarget, types: string[], kind: WorkKind, after?: "message"): void {
  const work = start(kind);
  if (work === BACKGROUND) return;
  for (let i = 0; i < types.length; i++)
    listen(target, types[i], () => resume(work, after), { once: true, capture: true });
}

function hookEvents(owner: object | undefined, names: string[], types: string[], label: string, on?: Native): void {
  for (const name of names) {
    hook(owner, name, (call, _, self) => {
      const result = call();
      followEvents(on?.(result) ?? self, types, { key: label, label, timeoutMs: REPLY_MS });
      return result;
    });
  }
}

const listenedTo = new WeakSet<EventTarget>();
const [isListenedTo, setListenedTo] = [listenedTo.has.bind(listenedTo), listenedTo.add.bind(listenedTo)];

function hookReplies(owner: object, name: string, end: string, label: string): void {
  hook(owner, name, (call, _, target) => {
    const result = call();
    if (!isListenedTo(target)) listen(target, "message", enterMessage, true);
    setListenedTo(target);
    followEvents(target, ["message", end], { key: label, label, timeoutMs: REPLY_MS }, "message");
    return result;
  });
}

hookReplies(WebSocket.prototype, "send", "close", "a reply on a WebSocket");
hook(WebSocket.prototype, "send", (call, { 0: data }, socket) => {
  const facts = causeOf()?.facts;
  if (facts && socket.readyState > 1) facts.deadSocket = true;
  else if (facts && facts.socketSends.length < 2000)
    facts.socketSends += `${data?.byteLength ?? data?.size ?? data?.length} `;
  return call();
});
hookReplies(Worker.prototype, "postMessage", "error", "a reply from a worker");
for (const owner of [Worker, window.ServiceWorker, BroadcastChannel, MessagePort]) {
  hook(owner?.prototype, "postMessage", (call, args) => {
    // Frameworks post empty messages just to schedule a task.
    const facts = (args[0] || owner === Worker) && causeOf()?.facts;
    if (facts) facts.toWorker = true;
    return call();
  });
}
hookEvents(
  FileReader.prototype,
  ["readAsText", "readAsDataURL", "readAsArrayBuffer"],
  ["loadend"],
  "a file being read",
);
hookEvents(History.prototype, ["back", "forward", "go"], ["popstate"], "a move in the history", () => window);
hookEvents(IDBFactory.prototype, ["open"], ["success", "error"], "a database", (request) => request);
// A transaction always ends, so it needs no timeout.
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
  args[1]?.delay > DURATIONS.briefTimer ? call() : follow(call(), start({ key: "task", label: "rendering" })),
);
hook(Document.prototype, "startViewTransition", (call) => {
  const transition = call();
  const work = start({ key: "transition", label: "a view transition" });
  const done = (): void => finish(work);
  promiseThen(transition.finished, done, done);
  return transition;
});

// Chromium holds this promise until the page's `load` event.
hookGetter(Object.getPrototypeOf(document.fonts), "ready", (ready: Promise<unknown>) => {
  const work = start({ key: "fonts", label: "fonts", timeoutMs: REPLY_MS });
  promiseThen(ready, () => resume(work));
  return ready;
});

// The real window is one pixel high, and some pages base their layout on `outerHeight`.
hookGetter(window, "outerHeight", (height) => (height === SMALL_WINDOW.height ? VIEWPORT.height : height));

// An observer makes its first report after the next frame.
for (const { prototype } of [IntersectionObserver, ResizeObserver]) {
  hook(prototype, "observe", (call) => {
    noteObserver();
    const work = start({ key: "observe", label: "rendering", timeoutMs: 100 });
    if (work !== BACKGROUND) requestAnimationFrame(() => nextTask(() => nextTask(() => finish(work))));
    return call();
  });
}

hook(Element.prototype, "attachShadow", (call) => {
  publish(CHANNEL.shadow);
  return call();
});

hook(HTMLElement.prototype, "attachInternals", (call, _, element) => {
  const internals = call();
  listen(element, CHANNEL.internals, ({ detail }: CustomEvent<string>) => {
    const value = internals[detail];
    if (typeof value === "string") publish(CHANNEL.internals, value);
  });
  return internals;
});
