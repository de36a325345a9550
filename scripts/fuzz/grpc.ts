import * as proto from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import * as grpc from "@grpc/grpc-js";

const PATIENCE_MS = 30_000;
const STREAM_QUIET_MS = 30;

const methodOf = (operation: string): grpc.MethodDefinition<unknown, unknown> =>
  Object.values(A2AService).find(({ path }) => path.endsWith(`/${operation}`)) as never;

/** Undefined if protobuf cannot spell these parameters. */
export function encodeRequest(operation: string, params: unknown): Buffer | undefined {
  const type = Reflect.get(proto, `${operation.replace("Streaming", "")}Request`) ?? proto.TaskPushNotificationConfig;
  try {
    return methodOf(operation).requestSerialize(type.fromJSON(params));
  } catch {
    return undefined;
  }
}

/** Sends any bytes as a request. A stream that has gone quiet ends as CANCELLED. */
export function callGrpc(
  client: grpc.Client,
  operation: string,
  token: string,
  bytes: Buffer,
): Promise<grpc.StatusObject> {
  const { path, responseStream } = methodOf(operation);
  const same = (value: Buffer): Buffer => value;
  const metadata = grpc.Metadata.fromHttp2Headers({ authorization: `Bearer ${token}` });
  const call = client.makeServerStreamRequest(path, same, same, bytes, metadata, {
    deadline: Date.now() + PATIENCE_MS,
  });
  let quiet: Timer | undefined;
  call.on("error", () => {});
  call.on("data", () => {
    clearTimeout(quiet);
    if (responseStream) quiet = setTimeout(() => call.cancel(), STREAM_QUIET_MS);
  });
  return new Promise((resolve) => call.on("status", resolve));
}
