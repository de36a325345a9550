// Chromium keeps a document's last 1,000 messages, and replays them to whoever starts to listen. So nothing listens
// until someone asks, and a task that never does pays nothing.

import type { CDPSession, Protocol } from "puppeteer-core";
import { clip } from "../../core/page-text.ts";
import { replayRuntime } from "../guard/write-channels.ts";
import type { Tab } from "../tab/tab.ts";
import { hideCredentials } from "./credentials.ts";

const MESSAGE_CHARS = 1000;
/** Far more than is shown, since half a secret would not be recognised. */
const OBJECT_CHARS = 20_000;
const STACK_FRAMES = 5;
/** Errand's own scripts in a page have no address. */
const OWN_FRAME = /^ +at (?!.*:\/\/).*<anonymous>.*\n?/gm;

export interface ConsoleMessage {
  at: number;
  /** `exception`, or a console's level, such as `error`, `warning` or `log`. */
  level: string;
  /** Masked. */
  text: string;
}

export function isError({ level }: ConsoleMessage): boolean {
  return level === "exception" || level === "error" || level === "assert";
}

export function messageLine({ level, text }: ConsoleMessage): string {
  return `${level}: ${clip(text, MESSAGE_CHARS)}`;
}

async function argumentText(cdp: CDPSession, argument: Protocol.Runtime.RemoteObject): Promise<string> {
  const { type, subtype, objectId, value, description = String(value) } = argument;
  if (type !== "object" || !objectId || (subtype && subtype !== "array")) return description;
  const functionDeclaration = `function () { return JSON.stringify(this).slice(0, ${OBJECT_CHARS}) }`;
  const reply = await cdp
    .send("Runtime.callFunctionOn", { objectId, functionDeclaration, silent: true })
    .catch(() => undefined);
  // One that refers to itself has no JSON.
  return reply && !reply.exceptionDetails ? String(reply.result.value) : description;
}

/** Fills in `%s` and the like, as a console does. */
function formatted([first = "", ...others]: string[]): string {
  const filled = first.replace(/%[sdifoOc]/g, (mark) => {
    const next = others.shift() ?? mark;
    return mark === "%c" ? "" : next;
  });
  return [filled, ...others].join(" ");
}

function withStack(text: string, frames: Protocol.Runtime.CallFrame[] = []): string {
  const places = frames
    .filter(({ url }) => url)
    .map(
      ({ url, lineNumber, columnNumber }) => `\n    at ${url.split("?", 1)[0]}:${lineNumber + 1}:${columnNumber + 1}`,
    );
  const whole = (/\n +at /.test(text) ? text : text + places.join("")).replace(OWN_FRAME, "");
  let seen = 0;
  return whole.replace(/\n +at .*/g, (frame) => (++seen > STACK_FRAMES ? "" : frame)).trim();
}

async function messagesIn(cdp: CDPSession, mask: (text: string) => string): Promise<ConsoleMessage[]> {
  const messages: Promise<ConsoleMessage>[] = [];
  const add = (
    at: number,
    level: string,
    args: Protocol.Runtime.RemoteObject[],
    stack?: Protocol.Runtime.StackTrace,
  ): void => {
    const frames = /^(exception|error|assert|trace)$/.test(level) ? stack?.callFrames : [];
    const texts = Promise.all(args.map(async (argument) => hideCredentials(await argumentText(cdp, argument), mask)));
    messages.push(texts.then((all) => ({ at, level, text: withStack(formatted(all), frames) })));
  };
  const called = ({ timestamp, type, args, stackTrace }: Protocol.Runtime.ConsoleAPICalledEvent): void =>
    add(timestamp, type, args, stackTrace);
  const thrown = ({ timestamp, exceptionDetails: details }: Protocol.Runtime.ExceptionThrownEvent): void =>
    add(timestamp, "exception", [details.exception ?? { type: "string", value: details.text }], details.stackTrace);
  // The browser's own messages, as on CORS or an image that is missing, and those of workers.
  const logged = ({ entry: { timestamp, level, text, url, source } }: Protocol.Log.EntryAddedEvent): void => {
    if (level !== "verbose")
      add(timestamp, level, [{ type: "string", value: source === "network" ? `${text} ${url}` : text }]);
  };
  cdp.on("Runtime.consoleAPICalled", called).on("Runtime.exceptionThrown", thrown).on("Log.entryAdded", logged);
  const replayed = replayRuntime(cdp);
  try {
    await Promise.all([replayed, cdp.send("Log.enable")]);
    return await Promise.all(messages);
  } finally {
    cdp.off("Runtime.consoleAPICalled", called).off("Runtime.exceptionThrown", thrown).off("Log.entryAdded", logged);
    await Promise.allSettled([replayed.then((restore) => restore()), cdp.send("Log.disable")]);
  }
}

/** The console of the tab's page and its frames since they loaded, oldest first. */
export async function readConsole({ frames, owner }: Tab): Promise<ConsoleMessage[]> {
  const onePerProcess = frames.all.filter((frame) => frame.cdp !== frame.parent?.cdp);
  const messages = await frames.inEach((frame) => frame.guard(messagesIn(frame.cdp, owner.ledger.mask)), onePerProcess);
  return messages.flatMap((some) => some ?? []).sort((a, b) => a.at - b.at);
}
