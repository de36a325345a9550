import type { ErrandError } from "../../core/error.ts";
import { isObject } from "../../core/json.ts";
import { readJson } from "../http/body.ts";
import { errorHeaders } from "../http/errors.ts";
import { invalid } from "./codec/reader.ts";
import { v1 } from "./codec/v1.ts";
import { CODES, errorDetails, shownError } from "./errors.ts";
import { HttpOperationContext, streamResponse } from "./http-context.ts";
import { type BindingDeps, isStreaming, type Operation } from "./operations.ts";
import { checkVersion, namedVersion } from "./version.ts";

const A2A_JSON = "application/a2a+json";

/** §11.3. Subscribing is a POST there and a GET in the proto. */
const ROUTES: [path: RegExp, methods: Record<string, Operation | undefined>][] = [
  [/^\/message:send\/?$/, { POST: "sendMessage" }],
  [/^\/message:stream\/?$/, { POST: "sendStreamingMessage" }],
  [/^\/tasks\/?$/, { GET: "listTasks" }],
  [/^\/tasks\/(?<id>[^/]+):cancel$/, { POST: "cancelTask" }],
  [/^\/tasks\/(?<id>[^/]+):subscribe$/, { GET: "subscribeToTask", POST: "subscribeToTask" }],
  [/^\/tasks\/(?<id>[^/]+)\/?$/, { GET: "getTask" }],
  [
    /^\/tasks\/(?<taskId>[^/]+)\/pushNotificationConfigs\/?$/,
    { GET: "listTaskPushNotificationConfigs", POST: "createTaskPushNotificationConfig" },
  ],
  [
    /^\/tasks\/(?<taskId>[^/]+)\/pushNotificationConfigs\/(?<id>[^/]+)$/,
    { GET: "getTaskPushNotificationConfig", DELETE: "deleteTaskPushNotificationConfig" },
  ],
  [/^\/extendedAgentCard\/?$/, { GET: "getExtendedAgentCard" }],
];

const WITH_BODY = new Set<Operation>(["sendMessage", "sendStreamingMessage", "createTaskPushNotificationConfig"]);

/** HTTP+JSON (§11). `path` is what follows the interface's URL. */
export async function answerRest(request: Request, path: string, deps: BindingDeps): Promise<Response> {
  try {
    checkVersion(namedVersion(request), "1.0");
    const plainPath = path.replace(/%3a/gi, ":");
    const route = routeOf(plainPath);
    if (!route) return noRoute(request, plainPath);
    const operation = route.methods[request.method];
    if (!operation) return wrongMethod(request, Object.keys(route.methods).join(", "));

    const given = WITH_BODY.has(operation) ? await readJson(request) : queryOf(request);
    if (!isObject(given)) throw invalid("body", "expected a JSON object");
    for (const name in route.fields) given[name] = decodeURIComponent(route.fields[name] as string);
    const ctx = new HttpOperationContext(request, v1);
    if (!isStreaming(operation)) return reply(request, await deps.operations[operation](given, ctx));
    const framing = { result: (update: object) => update, error: statusOf };
    return await streamResponse(deps, ctx, { operation, params: given, framing });
  } catch (thrown) {
    const error = shownError(thrown, deps.log);
    return reply(request, statusOf(error), CODES[error.kind].http, errorHeaders(error));
  }
}

function routeOf(path: string): { methods: (typeof ROUTES)[number][1]; fields?: Record<string, string> } | undefined {
  for (const [pattern, methods] of ROUTES) {
    const match = pattern.exec(path);
    if (match) return { methods, fields: match.groups };
  }
  return undefined;
}

function noRoute(request: Request, path: string): Response {
  if (routeOf(path.replace(/^\/[^/]+/, "")))
    throw invalid("tenant", "this agent has no tenants; leave it out of the path");
  const message = `A2A has no route ${path.slice(0, 200)}.`;
  return reply(request, { error: { code: 404, status: "NOT_FOUND", message, details: [] } }, 404);
}

function wrongMethod(request: Request, allow: string): Response {
  const message = `This route takes ${allow}, not ${request.method}.`;
  return reply(request, { error: { code: 405, status: "UNIMPLEMENTED", message, details: [] } }, 405, { allow });
}

function queryOf({ url }: Request): Record<string, string> {
  return url.includes("?") ? Object.fromEntries([...new URL(url).searchParams].filter(([, value]) => value)) : {};
}

function statusOf(error: ErrandError): object {
  const { http, status } = CODES[error.kind];
  return { error: { code: http, status, message: error.message, details: errorDetails(error) } };
}

/** In A2A's own media type only for a caller that names it, since 1.0.0 had plain JSON. */
function reply(request: Request, body: unknown, status = 200, headers?: Record<string, string>): Response {
  const named =
    request.headers.get("content-type")?.includes(A2A_JSON) || request.headers.get("accept")?.includes(A2A_JSON);
  if (named) return Response.json(body, { status, headers: { ...headers, "content-type": A2A_JSON } });
  return status === 200 ? Response.json(body) : Response.json(body, { status, headers });
}
