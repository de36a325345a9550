import { once } from "node:events";
import { promisify } from "node:util";
import * as proto from "@a2a-js/sdk";
import { encodeGrpcStatusDetails, GRPC_STATUS_DETAILS_BIN } from "@a2a-js/sdk/errors/grpc";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import * as grpc from "@grpc/grpc-js";
import { ErrandError, messageOf, shownError } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";
import { within } from "../../core/time.ts";
import type { Authenticator } from "../http/auth.ts";
import { requireShallow } from "../http/body.ts";
import { errorHeaders } from "../http/errors.ts";
import type { Tls } from "../http/listener.ts";
import { KEEP_ALIVE_MS } from "../http/sse.ts";
import type { StreamLimit } from "../http/stream-limit.ts";
import { requestOrigin } from "../origin.ts";
import { v1 } from "./codec/v1.ts";
import { CODES } from "./errors.ts";
import {
  type BindingDeps,
  isStreaming,
  type Operation,
  type OperationContext,
  type StreamOperation,
} from "./operations.ts";
import { type ServerCall, serveReflection } from "./reflection/service.ts";
import { checkVersion, VERSION_HEADER } from "./version.ts";

export interface GrpcOptions {
  hostname: string;
  port: number;
  /** Where HTTP is served, for file links and the extended card. */
  httpUrl: string;
  auth: Authenticator;
  streams: StreamLimit;
  tls?: Tls;
}

export interface GrpcListener {
  port: number;
  close(): Promise<void>;
}

/** The SDK's generated types turn protobuf into ProtoJSON and back, so that this binding shares the 1.0 codec. */
type Json = { toJSON(message: never): unknown; fromJSON(json: unknown): unknown };
const TYPES: Record<Operation, [request: Json, response: Pick<Json, "fromJSON">]> = {
  sendMessage: [proto.SendMessageRequest, proto.SendMessageResponse],
  sendStreamingMessage: [proto.SendMessageRequest, proto.StreamResponse],
  getTask: [proto.GetTaskRequest, proto.Task],
  listTasks: [proto.ListTasksRequest, proto.ListTasksResponse],
  cancelTask: [proto.CancelTaskRequest, proto.Task],
  subscribeToTask: [proto.SubscribeToTaskRequest, proto.StreamResponse],
  createTaskPushNotificationConfig: [proto.TaskPushNotificationConfig, proto.TaskPushNotificationConfig],
  getTaskPushNotificationConfig: [proto.GetTaskPushNotificationConfigRequest, proto.TaskPushNotificationConfig],
  listTaskPushNotificationConfigs: [
    proto.ListTaskPushNotificationConfigsRequest,
    proto.ListTaskPushNotificationConfigsResponse,
  ],
  deleteTaskPushNotificationConfig: [proto.DeleteTaskPushNotificationConfigRequest, { fromJSON: () => ({}) }],
  getExtendedAgentCard: [proto.GetExtendedAgentCardRequest, proto.AgentCard],
};

/** How long final statuses get to reach their callers at shutdown. */
const DRAIN_MS = 500;
const EVERY_ADDRESS = /(?<=\/\/)(0\.0\.0\.0|\[::\])/;

type Incoming = grpc.ServerUnaryCall<never, unknown>;

/** §10. */
export async function listenGrpc(deps: BindingDeps, options: GrpcOptions): Promise<GrpcListener> {
  const binding = new GrpcBinding(deps, options);
  const server = new grpc.Server({
    "grpc.max_receive_message_length": LIMITS.bodyBytes,
    "grpc.keepalive_time_ms": KEEP_ALIVE_MS,
  });
  const handlers = (Object.keys(TYPES) as Operation[]).map((operation) => [
    operation,
    isStreaming(operation) ? binding.stream.bind(binding, operation) : binding.unary.bind(binding, operation),
  ]);
  server.addService(A2AService, Object.fromEntries(handlers));
  serveReflection(server, async (incoming) => {
    await binding
      .authenticate(incoming, new AbortController())
      .catch((thrown) => Promise.reject(binding.statusOf(thrown)));
  });
  const address = `${options.hostname}:${options.port}`;
  try {
    const port = await promisify(server.bindAsync.bind(server))(address, credentialsOf(options));
    return { port, close: () => shutDown(server) };
  } catch (error) {
    throw new ErrandError("invalid", `ERRAND_GRPC_ADDR: cannot listen on ${address}: ${messageOf(error)}`);
  }
}

async function shutDown(server: grpc.Server): Promise<void> {
  await within(DRAIN_MS, promisify(server.tryShutdown.bind(server))());
  server.forceShutdown();
}

function credentialsOf({ tls }: GrpcOptions): grpc.ServerCredentials {
  if (!tls) return grpc.ServerCredentials.createInsecure();
  const pair = { cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) };
  return grpc.ServerCredentials.createSsl(tls.ca ? Buffer.from(tls.ca) : null, [pair], Boolean(tls.ca));
}

class GrpcBinding {
  constructor(
    private readonly deps: BindingDeps,
    private readonly options: GrpcOptions,
  ) {}

  async unary(operation: Operation, incoming: Incoming, reply: grpc.sendUnaryData<unknown>): Promise<void> {
    try {
      const ctx = await this.authenticate(incoming, new AbortController());
      const result = await this.deps.operations[operation](paramsOf(operation, incoming), ctx);
      reply(null, protoOf(operation, result));
    } catch (thrown) {
      reply(this.statusOf(thrown));
    }
  }

  async stream(operation: StreamOperation, incoming: grpc.ServerWritableStream<never, unknown>): Promise<void> {
    const over = new AbortController();
    const { signal } = over;
    try {
      const ctx = await this.authenticate(incoming, over);
      signal.throwIfAborted();
      this.options.streams.acquire(ctx.caller, signal);
      const stream = await this.deps.operations[operation](paramsOf(operation, incoming), ctx);
      for await (const { update } of stream(signal)) {
        if (!incoming.write(protoOf(operation, v1.writeUpdate(update)))) await once(incoming, "drain", { signal });
      }
      incoming.end();
    } catch (thrown) {
      if (!signal.aborted) incoming.emit("error", this.statusOf(thrown));
    } finally {
      over.abort();
    }
  }

  /** Aborts `over` when the caller leaves. */
  async authenticate(incoming: ServerCall, over: AbortController): Promise<OperationContext> {
    incoming.once("cancelled", () => over.abort(new ErrandError("canceled", "The caller has gone.")));
    const { auth, httpUrl } = this.options;
    const host = incoming.getHost();
    const header = (name: string): string | null => incoming.metadata.get(name)[0]?.toString() ?? null;
    const baseUrl = httpUrl.replace(EVERY_ADDRESS, (any) => URL.parse(`http://${host}`)?.hostname ?? any);
    const caller = await auth.authenticate({
      headers: { get: (name) => (name === "host" ? host : header(name)) },
      address: () => incoming.getPeer().replace(/:\d+$/, ""),
      addressed: () => baseUrl,
    });
    checkVersion(header(VERSION_HEADER) ?? undefined, v1.version);
    const origin = { ...requestOrigin("a2a", { get: header }), separatePort: true };
    return { codec: v1, caller, baseUrl, origin, keepOpen: () => over.signal };
  }

  statusOf(thrown: unknown): grpc.StatusObject {
    const error = shownError(thrown, this.deps.log);
    const { status, reason } = CODES[error.kind];
    // The code of 1.0.0, which gRPC clients know for what a server does not speak. A2A clients go by the reason.
    const code = grpc.status[error.kind === "unsupported-version" ? "UNIMPLEMENTED" : (status as "INTERNAL")];
    const metadata = new grpc.Metadata();
    for (const [name, value] of Object.entries(errorHeaders(error))) metadata.set(name, value);
    if (reason) metadata.set(GRPC_STATUS_DETAILS_BIN, encodeGrpcStatusDetails(code, error.message, reason));
    return { code, details: error.message, metadata };
  }
}

function paramsOf(operation: Operation, incoming: Incoming): unknown {
  const params = TYPES[operation][0].toJSON(incoming.request);
  requireShallow(params);
  return params;
}

function protoOf(operation: Operation, result: unknown): unknown {
  // A tool's data may hold dates or undefined, which protobuf would spell otherwise than JSON does.
  const message = TYPES[operation][1].fromJSON(JSON.parse(JSON.stringify(result)));
  restoreNulls(message);
  return message;
}

/** The SDK reads the part `{data: null}` as one with no content. */
function restoreNulls(node: unknown): void {
  if (typeof node !== "object" || node === null) return;
  for (const [key, value] of Object.entries(node)) {
    if (key === "parts") for (const part of value as proto.Part[]) part.content ??= { $case: "data", value: null };
    else if (key !== "metadata" && key !== "params") restoreNulls(value);
  }
}
