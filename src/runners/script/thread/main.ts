// The thread that the operator's script runs in. Everything on `ctx` is a message to the server.

import { Console } from "node:console";
import { mkdirSync } from "node:fs";
import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";
import { ErrandError, messageOf } from "../../../core/error.ts";
import { plainValue } from "../../../core/message.ts";
import type { Runner, TaskContext } from "../../../core/tool.ts";
import { importUserModule } from "../../../tools/import-user-module.ts";
import { type LoadFailure, sourceLocation } from "../../../tools/load-failure.ts";
import type { Failure, FromThread, Method, ToThread } from "../protocol.ts";
import { watchSideEffects } from "./side-effects.ts";

const MAX_UNREAD = 256;

let script: Runner<TaskContext>;
let unread: Int32Array;
let marked: Int32Array;
let running = false;
let lastId = 0;
let onReply: (() => void) | undefined;
const awaited = new Map<number, PromiseWithResolvers<unknown>>();

/** Blocks while the server is behind, so that a loop which only emits cannot bury it. */
function send(message: FromThread): void {
  for (let count = Atomics.load(unread, 0); count >= MAX_UNREAD; count = Atomics.load(unread, 0)) {
    Atomics.wait(unread, 0, count);
  }
  postMessage(message);
  Atomics.add(unread, 0, 1);
}

function failureOf(error: unknown): Failure {
  if (error instanceof ErrandError) return { message: error.message, kind: error.kind };
  // A slip in the script's code means little without its place; what it throws on purpose is left as written.
  const place = (error instanceof TypeError || error instanceof ReferenceError) && sourceLocation(error.stack);
  const stack = error instanceof Error ? error.stack : undefined;
  return { message: place ? `${messageOf(error)} (${basename(place)})` : messageOf(error), stack };
}

function contextFor({ info, workspaceDir }: ToThread & { type: "run" }, signal: AbortSignal): TaskContext {
  const notify = (method: Method, ...args: unknown[]): void => {
    if (!signal.aborted) send({ type: "request", method, args });
  };
  const request = async <T>(method: Method, ...args: unknown[]): Promise<T> => {
    // What a finished task left running must never act in the next one.
    if (signal.aborted) return new Promise(() => {});
    const reply = Promise.withResolvers<unknown>();
    send({ type: "request", id: ++lastId, method, args });
    awaited.set(lastId, reply);
    return reply.promise as Promise<T>;
  };
  return {
    ...info,
    signal,
    get workspaceDir() {
      mkdirSync(workspaceDir, { recursive: true, mode: 0o700 });
      return workspaceDir;
    },
    call: (name, args) => request("call", name, args),
    ask: (question, options) => request("ask", question, options),
    sideEffect: () => request("sideEffect"),
    async saveFile(name, content, mediaType) {
      const whole = content instanceof ReadableStream ? await new Response(content).blob() : content;
      return request("saveFile", name, whole, mediaType);
    },
    progress: (text) => notify("progress", String(text)),
    emit: (text) => notify("emit", String(text)),
    publish: (artifact) => notify("publish", artifact),
    reject(reason) {
      throw new ErrandError("rejected", reason);
    },
  };
}

function markSideEffect(): void {
  if (!running) return;
  const before = Atomics.load(marked, 0);
  send({ type: "mark" });
  while (Atomics.load(marked, 0) === before) Atomics.wait(marked, 0, before, 100);
}

/** A timer that a task starts counts as pending even if it is unreferenced. */
function keepTimersReferenced(): void {
  const timers = Object.getPrototypeOf(setTimeout(() => {}));
  const { unref } = timers;
  timers.unref = function (this: Timer): Timer {
    return running ? this : unref.call(this);
  };
}

/** A script may return while its calls go on, as after `rows.forEach(async …)`. Their failures must still fail it. */
async function finishRequests(): Promise<void> {
  do {
    if (awaited.size > 0) await new Promise<void>((resolve) => (onReply = resolve));
    // Lets what follows a reply make its next call, and an unhandled rejection end the thread.
    await setImmediate();
  } while (awaited.size > 0);
}

async function run(command: ToThread & { type: "run" }): Promise<void> {
  const over = new AbortController();
  running = true;
  try {
    const value = await script(command.task, contextFor(command, over.signal));
    await finishRequests();
    send({ type: "done", value: await plainValue(value) });
  } catch (error) {
    send({ type: "done", failure: failureOf(error) });
    over.abort();
    // What a failed attempt left pending must not act beside the next attempt.
    process.exit();
  }
  running = false;
  awaited.clear();
  over.abort();
  // With no listener, the event loop runs empty as soon as the task's last timer, request and process has ended.
  removeEventListener("message", receive);
  process.once("beforeExit", () => {
    addEventListener("message", receive);
    send({ type: "idle" });
  });
}

async function load(file: string): Promise<void> {
  // Standard output carries the answer of `errand run`, and the protocol of `errand mcp`.
  globalThis.console = new Console(process.stderr) as typeof console;
  watchSideEffects(markSideEffect);
  keepTimersReferenced();
  try {
    script = (await importUserModule(file)).default as typeof script;
    const failure = typeof script === "function" ? undefined : { message: "its default export must be a function" };
    send({ type: "loaded", failure });
  } catch (thrown) {
    const { message, stack, position } = (thrown as LoadFailure).errors?.[0] ?? (thrown as LoadFailure);
    const place = position && { file: position.file, line: position.line };
    send({ type: "loaded", failure: { message: message ?? String(thrown), stack, position: place } });
  }
}

function receive({ data }: MessageEvent<ToThread>): void {
  if (data.type === "load") {
    ({ unread, marked } = data);
    void load(data.file);
  } else if (data.type === "run") {
    void run(data);
  } else {
    const reply = awaited.get(data.id);
    awaited.delete(data.id);
    if ("value" in data) reply?.resolve(data.value);
    else reply?.reject(new ErrandError(data.failure.kind ?? "internal", data.failure.message));
    onReply?.();
  }
}

addEventListener("message", receive);
