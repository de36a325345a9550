import { type Static, Type } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import { ErrandError, type ErrorKind } from "../../core/error.ts";
import { NO_BODY } from "../http/body.ts";
import { errorHeaders } from "../http/errors.ts";
import { type ErrorFormat, publicRouter, schemas } from "../http/router.ts";
import type { Codec, Version } from "./codec/codec.ts";
import { CODES, errorDetails } from "./errors.ts";
import { HttpOperationContext, streamResponse } from "./http-context.ts";
import { type BindingDeps, isStreaming, type Operation } from "./operations.ts";
import { checkVersion, namedVersion } from "./version.ts";

type Id = string | number | null;

/** Each operation's name in 0.3. In 1.0 it is its own, with a capital or without. */
const V03_METHODS: Record<Operation, string | undefined> = {
  sendMessage: "message/send",
  sendStreamingMessage: "message/stream",
  getTask: "tasks/get",
  listTasks: undefined,
  cancelTask: "tasks/cancel",
  subscribeToTask: "tasks/resubscribe",
  createTaskPushNotificationConfig: "tasks/pushNotificationConfig/set",
  getTaskPushNotificationConfig: "tasks/pushNotificationConfig/get",
  listTaskPushNotificationConfigs: "tasks/pushNotificationConfig/list",
  deleteTaskPushNotificationConfig: "tasks/pushNotificationConfig/delete",
  getExtendedAgentCard: "agent/getAuthenticatedExtendedCard",
};

const METHODS: Record<Version, Map<string, Operation>> = { "0.3": new Map(), "1.0": new Map() };
for (const [operation, oldName] of Object.entries(V03_METHODS) as [Operation, string | undefined][]) {
  if (oldName) METHODS["0.3"].set(oldName, operation);
  METHODS["1.0"].set(operation, operation).set(operation.charAt(0).toUpperCase() + operation.slice(1), operation);
}

/** Refusals that proxies and retrying clients must see in the HTTP status. Any other error travels in a 200. */
const HTTP_LEVEL = new Set<ErrorKind>([
  "unauthenticated",
  "forbidden",
  "too-large",
  "unsupported-media",
  "busy",
  "unavailable",
]);

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const METHOD_NOT_FOUND = -32601;

const Envelope = Type.Object(
  {
    jsonrpc: Type.Literal("2.0", { error: 'expected "2.0"' }),
    id: Type.Optional(Type.Union([Type.String(), Type.Number()], { error: "expected a string, a number or null" })),
    method: Type.String({ error: "expected a string" }),
    params: Type.Optional(Type.Unknown()),
  },
  { error: "Expected one JSON-RPC request object; batches are not served" },
);

/** §9, and 0.3 §7. */
export function jsonRpcRoutes(path: string, codec: Codec, deps: BindingDeps): AnyElysia {
  const summary = `A2A ${codec.version} over JSON-RPC`;
  const routes = publicRouter(deps.log, (error, failed) => errorReply(error, failed, codec));
  for (const at of [path, `${path}/`]) {
    const options = schemas({ body: Envelope }, at === path ? summary : undefined);
    routes.post(at, ({ http, body }) => answer(new HttpOperationContext(http, codec), body, deps), options);
  }
  return routes;
}

async function answer(
  ctx: HttpOperationContext,
  { id: given, method, params }: Static<typeof Envelope>,
  deps: BindingDeps,
): Promise<Response> {
  const { codec } = ctx;
  const id = given ?? null;
  const version = namedVersion(ctx.http.request);
  checkVersion(version, codec.version);
  const operation = METHODS[codec.version].get(method);
  if (!operation) throw unknownMethod(method, codec.version);
  if (isStreaming(operation)) {
    const framing = {
      result: (result: object) => ({ jsonrpc: "2.0", id, result }),
      error: (error: ErrandError) => failure(id, error, codec),
    };
    return await streamResponse(deps, ctx, { operation, params, framing });
  }
  const result = await deps.operations[operation](params, ctx);
  // Callers from before the wrapper name no version, and read the task's fields on the result itself.
  const bare = operation === "sendMessage" && !version && (result as { task?: object }).task;
  return Response.json({ jsonrpc: "2.0", id, result: bare ? { ...result, ...bare } : result });
}

function errorReply(error: ErrandError, { body, code }: Parameters<ErrorFormat>[1], codec: Codec): Response {
  const { id, method } = Object(body);
  const operation = code === "VALIDATION" ? undefined : METHODS[codec.version].get(method);
  const unparsed = code === "PARSE" || body === NO_BODY;
  const envelopeCode = unparsed ? PARSE_ERROR : code === "VALIDATION" ? INVALID_REQUEST : METHOD_NOT_FOUND;
  const replyId = typeof id === "string" || typeof id === "number" ? id : null;
  const reply = failure(replyId, error, codec, error.kind === "invalid" && !operation ? envelopeCode : undefined);
  if (HTTP_LEVEL.has(error.kind)) {
    return Response.json(reply, { status: CODES[error.kind].http, headers: errorHeaders(error) });
  }
  // A 0.3 client that asked for a stream keeps the error's code only if it comes as an event.
  if (codec.version !== "0.3" || !operation || !isStreaming(operation)) return Response.json(reply);
  const event = `event: error\ndata: ${JSON.stringify(reply)}\n\n`;
  return new Response(event, { headers: { "content-type": "text/event-stream" } });
}

function unknownMethod(method: string, version: Version): ErrandError {
  const [other, path] = version === "1.0" ? (["0.3", "/a2a"] as const) : (["1.0", "/a2a/v1"] as const);
  const hint = METHODS[other].has(method) ? ` It belongs to ${other}, which is served at ${path}.` : "";
  return new ErrandError("invalid", `A2A ${version} has no method ${JSON.stringify(method.slice(0, 100))}.${hint}`);
}

function failure(id: Id, error: ErrandError, { version }: Codec, code = CODES[error.kind].jsonRpc): object {
  // Clients go by the reason, and the faults of an envelope have none.
  const details = code === CODES[error.kind].jsonRpc ? errorDetails(error) : undefined;
  const data = version === "1.0" ? details : error.field && { field: error.field };
  return { jsonrpc: "2.0", id, error: { code, message: error.message, data } };
}
