import { Type } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import { type ErrandError, invalidField } from "../../core/error.ts";
import { isObject } from "../../core/json.ts";
import { errorHeaders } from "../http/errors.ts";
import type { RequestContext } from "../http/request-context.ts";
import { type ErrorFormat, publicRouter, schemas } from "../http/router.ts";
import { v1 } from "./codec/v1.ts";
import { CODES, errorDetails } from "./errors.ts";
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

/** The codec checks the fields, since ProtoJSON has several spellings for each. */
const SendBody = Type.Object({ message: Type.Optional(Type.Unknown()), configuration: Type.Optional(Type.Unknown()) });

/** HTTP+JSON (§11). The router reads a colon as the start of a parameter, so this binding matches its own paths. */
export function restRoutes(base: string, deps: BindingDeps): AnyElysia {
  const errorReply: ErrorFormat = (error, { request }) =>
    reply(request, statusOf(error), CODES[error.kind].http, errorHeaders(error));
  return publicRouter(deps.log, errorReply)
    .all(`${base}/*`, ({ http, path, body }) => answer(http, path.slice(base.length), body, deps))
    .post(
      "/message:send",
      ({ http, path, body }) => answer(http, path, body, deps),
      schemas({ body: SendBody }, `Send an A2A 1.0 message; :stream streams. All of HTTP+JSON is below ${base}.`),
    )
    .all("/message:send", ({ http, path }) => answer(http, path, undefined, deps));
}

async function answer(http: RequestContext, path: string, body: unknown, deps: BindingDeps): Promise<Response> {
  const { request } = http;
  checkVersion(namedVersion(request), "1.0");
  const plainPath = path.replace(/%3a/gi, ":");
  const route = routeOf(plainPath);
  if (!route) return noRoute(request, plainPath);
  const operation = route.methods[request.method];
  if (!operation) return wrongMethod(request, Object.keys(route.methods).join(", "));

  const given = WITH_BODY.has(operation) ? body : queryOf(request);
  if (!isObject(given)) throw invalidField("body", "expected a JSON object");
  const params = { ...given };
  for (const name in route.fields) params[name] = decodeURIComponent(route.fields[name] as string);
  const ctx = new HttpOperationContext(http, v1);
  if (!isStreaming(operation)) return reply(request, await deps.operations[operation](params, ctx));
  const framing = { result: (update: object) => update, error: statusOf };
  return await streamResponse(deps, ctx, { operation, params, framing });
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
    throw invalidField("tenant", "this agent has no tenants; leave it out of the path");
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
