// Runs inside QuickJS, where it is given no host function: the sandbox asks it what the program wants, as JSON.
import { type CallReply, lineIn, type ProgramCall, type ProgramEnd } from "./protocol.ts";
import { unhandledRejections, WatchedPromise } from "./rejections.ts";

const LOG_LINES = 50;
const LOG_LINE_CHARS = 1000;

interface QueuedCall extends PromiseWithResolvers<unknown> {
  json: string;
  error: Error;
}

const { stringify, parse } = JSON;
const log: string[] = [];
const queue: QueuedCall[] = [];
let returned: { value: unknown } | undefined;

function textOf(this: { text: string }): string {
  return this.text;
}

/** Some tools give text and some give `{text}`, so each is made to read as the other too. */
const PAGE_RESULT = Object.create(String.prototype, {
  [Symbol.toPrimitive]: { value: textOf },
  toString: { value: textOf },
});
Object.defineProperty(String.prototype, "text", {
  get: String.prototype.toString,
  configurable: true,
});

function show(value: unknown): string {
  return typeof value === "object" && !(value instanceof Error || value instanceof String)
    ? stringify(value)
    : String(value);
}

function threw(error: unknown): ProgramEnd {
  const { kind, message, stack } = (error ?? {}) as Partial<Error> & { kind?: string };
  return { type: "threw", message: kind ? String(message) : show(error), kind, line: lineIn(stack) };
}

function toolFunction(name: string): (args?: unknown) => Promise<unknown> {
  return (args) => {
    // Made now, while the stack still has the caller's line.
    const error = new Error();
    const json = stringify({ type: "call", name, args, line: lineIn(error.stack) } satisfies ProgramCall);
    const call = { ...WatchedPromise.withResolvers<unknown>(), json, error };
    queue.push(call);
    return call.promise;
  };
}

function defineTool(name: string): void {
  const path = name.split(".");
  const last = path.pop() as string;
  let holder = globalThis as Record<string, unknown>;
  for (const key of path) {
    if (!Object.hasOwn(holder, key)) holder[key] = {};
    holder = Object(holder[key]);
  }
  Reflect.defineProperty(holder, last, { value: toolFunction(name), enumerable: true, configurable: true });
}

const guest = {
  /** Shorter names first, so that `a.b` is a function by the time that `a.b.c` is put on it. */
  start(json: string, program: () => Promise<unknown>): void {
    const [tools, input]: [string[], object | null] = parse(json);
    for (const name of tools.sort()) defineTool(name);
    const write = (...values: unknown[]): void => {
      if (log.push(values.map(show).join(" ").slice(0, LOG_LINE_CHARS)) > LOG_LINES) log.shift();
    };
    const console = { log: write, info: write, warn: write, error: write };
    Object.assign(globalThis, { input: input ?? {}, console, Promise: WatchedPromise });
    program()
      .then((value) => (typeof value === "function" ? value() : value))
      .then((value) => {
        returned = { value };
      });
  },

  /** The next `FromSandbox`. Calls run one at a time, in the order in which they were made. */
  next(): string {
    const errors = unhandledRejections();
    if (errors.length === 0 && queue[0]) return queue[0].json;
    const end: ProgramEnd =
      errors.length > 0
        ? threw(errors[0])
        : returned
          ? { type: "returned", value: returned.value ?? undefined }
          : { type: "threw", message: "It waits for a promise that nothing will settle." };
    return stringify({ ...end, log: log.join("\n") });
  },

  reply(json: string): void {
    const reply: CallReply = parse(json);
    const { resolve, reject, error } = queue.shift() as QueuedCall;
    if ("error" in reply) {
      reject(Object.assign(error, { message: reply.error, kind: reply.kind }));
    } else if (reply.page) {
      // Its text holds the snapshot and its controls, which a program that returns it would otherwise give twice.
      const result = Object.setPrototypeOf(reply.value, PAGE_RESULT);
      resolve(Object.defineProperties(result, { snapshot: { enumerable: false }, controls: { enumerable: false } }));
    } else resolve(reply.value);
  },
};

Object.assign(globalThis, { __errand: guest });
