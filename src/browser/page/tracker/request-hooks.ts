import { mayBeRetried, READ_METHOD } from "../../ledger/rules.ts";
import type { WorkKind } from "./causes.ts";
import { SENDER_FLAGS } from "./channel.ts";
import { type Apply, follow, hook } from "./hook.ts";
import {
  apply,
  clone,
  construct,
  exec,
  header,
  headersOf,
  listen,
  matches,
  NativeProxy,
  promiseThen,
  readBody,
  slice,
} from "./natives.ts";
import { BACKGROUND, enter, finish, resume, start, type Work } from "./pending-work.ts";

const KEY_CHARS = 2000;

interface Request {
  method: string;
  url: string;
  body?: unknown;
  keepalive?: boolean;
}

interface Started {
  work: Work;
  kind: WorkKind;
  sender?: Apply;
}

let serial = 0;

/** Long numbers are times and cache busters, which would make each round of a poll look new. */
function withoutLongNumbers(text: string): string {
  let kept = "";
  let digits = "";
  for (let i = 0; i <= text.length && i < KEY_CHARS; i++) {
    const char = text[i] ?? "";
    if (char >= "0" && char <= "9") digits += char;
    else {
      kept += (digits.length < 8 ? digits : "") + char;
      digits = "";
    }
  }
  return kept;
}

/** JSON-RPC numbers each call, in the first or the last field of its body. */
function withoutCallId(body: string): string {
  if (body.length > KEY_CHARS || !matches(/"method":/, body) || !matches(/"params":/, body)) return body;
  const parts = exec(/^(.*)"id": ?\d+(\})$/s, body) ?? exec(/^(\{(?:"jsonrpc":"2.0",)?)"id":\d+(.*)/s, body);
  return parts ? parts[1] + parts[2] : body;
}

function kindOf({ method, url, body: given }: Request): WorkKind {
  const body = typeof given === "string" ? withoutCallId(given) : given;
  const { 1: path, 2: query } = exec(/^([^?#]*)(.*)/s, url);
  const family = `${method} ${path}`;
  // Form data and files cannot be compared, so each such request counts as new.
  const content = typeof body === "string" ? `${body.length} ${withoutLongNumbers(body)}` : body ? serial++ : "";
  const key = `${family} ${withoutLongNumbers(query)} ${content}`;
  return { key, family, label: url, request: matches(READ_METHOD, method) ? "read" : "write" };
}

function senderFor({ cause, chain }: Work, keepalive = false): Apply | undefined {
  if (!cause || !chain) return undefined;
  const facts = { ...chain, gotInput: cause.gotInput, keepalive, poll: chain.loop };
  let name = `errand ${cause.id} `;
  for (const fact in SENDER_FLAGS) {
    const flag = fact as keyof typeof SENDER_FLAGS;
    if (facts[flag]) name += SENDER_FLAGS[flag];
  }
  const named: Record<string, Apply> = { [name]: (native, self, args) => apply(native, self, args) };
  return named[name];
}

function startRequest(request: Request): Started {
  const kind = kindOf(request);
  const work = start(kind);
  return { work, kind, sender: senderFor(work, request.keepalive) };
}

/** A status of 0 is a network error. */
function answered({ work, kind }: Started, status: number): void {
  const failed = mayBeRetried(status);
  const request = work.cause?.requests[kind.key];
  if (request) request.failed = failed;
  resume(work, failed ? "failure" : undefined);
}

function ignore(): void {}

function isEventStream(type: string | null): boolean {
  return slice(type ?? "", 0, 17) === "text/event-stream";
}

// A Request gives its body only as a stream, which cannot be compared with the last one.
const bodies = new WeakMap<object, unknown>();
const bodyOf = bodies.get.bind(bodies);
const setBody = bodies.set.bind(bodies);
window.Request = new NativeProxy(window.Request, {
  construct(native, args, target): object {
    const request = construct(native, args, target);
    setBody(request, args[1]?.body ?? bodyOf(args[0]));
    return request;
  },
});
window.Request.prototype.constructor = window.Request;

hook(window, "fetch", (call, { 0: input, 1: init }) => {
  const started = startRequest({
    method: `${init?.method ?? input?.method ?? "GET"}`,
    url: `${input?.url ?? input}`,
    body: init?.body ?? bodyOf(input) ?? input?.body,
    keepalive: init?.keepalive ?? input?.keepalive,
  });
  return follow<Response>(call(started.sender), started.work, (response) => {
    answered(started, response ? response.status || 200 : 0);
    const type = response ? header(headersOf(response), "content-type") : null;
    if (isEventStream(type)) enter(BACKGROUND);
    // DevTools can fetch a body only after it was read. We read a copy, since a body that the page ignores may hold an
    // error.
    else if (
      response &&
      started.sender &&
      (started.kind.request === "write" || started.work.chain?.late) &&
      matches(/json|html|plain/, type ?? "")
    )
      promiseThen(readBody(clone(response)), ignore, ignore);
  });
});

hook(Navigator.prototype, "sendBeacon", (call, { 0: url, 1: body }) => {
  const { work, sender } = startRequest({ method: "POST", url: `${url}`, body, keepalive: true });
  finish(work);
  return call(sender);
});

for (const name of ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]) {
  hook(Response.prototype, name, (call, _, response) =>
    follow(call(), start({ key: `${serial++}`, label: response.url, request: "body" })),
  );
}

const requests = new WeakMap<XMLHttpRequest, Request & { started?: Started }>();
const requestOf = requests.get.bind(requests);
const setRequest = requests.set.bind(requests);
hook(XMLHttpRequest.prototype, "open", (call, args, xhr) => {
  const result = call();
  const earlier = requestOf(xhr);
  setRequest(xhr, { method: `${args[0]}`, url: `${args[1]}` });
  if (earlier) finish(earlier.started?.work ?? BACKGROUND);
  else {
    const onChange = (): void => {
      const started = requestOf(xhr)?.started;
      if (!started) return;
      if (xhr.readyState === 4) answered(started, xhr.status);
      else if (xhr.readyState === 2 && isEventStream(xhr.getResponseHeader("content-type"))) finish(started.work);
    };
    listen(xhr, "readystatechange", onChange, true);
  }
  return result;
});
hook(XMLHttpRequest.prototype, "send", (call, args, xhr) => {
  const request = requestOf(xhr);
  if (!request || request.started) return call();
  const started = startRequest({ ...request, body: args[0] });
  request.started = started;
  try {
    return call(started.sender);
  } finally {
    // It was synchronous, or was refused.
    if (xhr.readyState !== 1) finish(started.work);
  }
});
