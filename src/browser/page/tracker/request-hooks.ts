import type { WorkKind } from "./causes.ts";
import { type Apply, follow, hook } from "./hook.ts";
import { apply, exec, header, headersOf, listen, matches, slice } from "./natives.ts";
import { BACKGROUND, causeOf, enter, finish, resume, start, type Work } from "./pending-work.ts";
import { ANALYTICS, READ_METHOD, type SENDER } from "./requests.ts";

const KEY_CHARS = 2000;

const senders: Record<(typeof SENDER)[keyof typeof SENDER], Apply> = {
  errandAction: (native, self, args) => apply(native, self, args),
  errandInput: (native, self, args) => apply(native, self, args),
  errandKeepalive: (native, self, args) => apply(native, self, args),
};

interface Request {
  method: string;
  url: string;
  body?: unknown;
  keepalive?: boolean;
}

interface Started {
  work: Work;
  key: string;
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

function kindOf({ method, url, body }: Request): WorkKind {
  const { 1: path, 2: query } = exec(/^([^?#]*)(.*)/s, url);
  const family = `${method} ${path}`;
  // A form or a file cannot be compared, so each counts as another.
  const content = typeof body === "string" ? `${body.length} ${withoutLongNumbers(body)}` : body ? serial++ : "";
  const key = `${family} ${withoutLongNumbers(query)} ${content}`;
  return { key, family, label: url, request: matches(READ_METHOD, method) ? "read" : "write" };
}

function startRequest(request: Request): Started {
  const { url, keepalive } = request;
  const kind = kindOf(request);
  const host = exec(/^(?:https?:)?\/\/([^/:?#]+)/, url)?.[1] ?? location.hostname;
  const unawaited = (keepalive && host !== location.hostname) || (kind.request === "write" && matches(ANALYTICS, url));
  const work = unawaited ? BACKGROUND : start(kind);
  const cause = unawaited ? causeOf(kind.key) : work.cause;
  if (work.cause && kind.request === "write" && host === location.hostname) work.cause.wroteHere = true;
  const name = keepalive ? "errandKeepalive" : cause?.gotInput ? "errandInput" : "errandAction";
  return { work, key: kind.key, sender: cause?.kind === "input" ? senders[name] : undefined };
}

/** A status of 0 is a network error. */
function answered({ work, key }: Started, status: number): void {
  const failed = status === 0 || (status >= 400 && status !== 404);
  const request = work.cause?.requests[key];
  if (request) request.failed = failed;
  resume(failed ? { ...work, progress: "failure" } : work);
}

function isEventStream(type: string | null): boolean {
  return slice(type ?? "", 0, 17) === "text/event-stream";
}

hook(window, "fetch", (call, { 0: input, 1: init }) => {
  const started = startRequest({
    method: `${init?.method ?? input?.method ?? "GET"}`,
    url: `${input?.url ?? input}`,
    body: init?.body ?? input?.body,
    keepalive: init?.keepalive ?? input?.keepalive,
  });
  return follow<Response>(call(started.sender), started.work, (response) => {
    answered(started, response ? response.status || 200 : 0);
    if (response && isEventStream(header(headersOf(response), "content-type"))) enter(BACKGROUND);
  });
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
