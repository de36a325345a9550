import type { EventEmitter } from "node:events";
import { type Duplex, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import {
  create,
  createFileRegistry,
  type DescFile,
  type DescMessage,
  fromBinary,
  fromJson,
  type JsonObject,
  toBinary,
  toJson,
} from "@bufbuild/protobuf";
import {
  FileDescriptorProtoSchema,
  FileDescriptorSetSchema,
  file_google_protobuf_empty,
  file_google_protobuf_struct,
  file_google_protobuf_timestamp,
} from "@bufbuild/protobuf/wkt";
import * as grpc from "@grpc/grpc-js";
import { A2A_PROTO } from "./a2a-proto.ts";
import { describeFile, type ProtoFile } from "./descriptor.ts";

export type ServerCall = EventEmitter & Pick<grpc.ServerUnaryCall<never, unknown>, "getHost" | "getPeer" | "metadata">;

/** Older clients know only v1alpha, which has the same messages. */
const REFLECTION = ["v1", "v1alpha"].map(
  (version): ProtoFile => ({
    name: `grpc/reflection/${version}/reflection.proto`,
    package: `grpc.reflection.${version}`,
    service: {
      name: "ServerReflection",
      method: [
        {
          name: "ServerReflectionInfo",
          input: "ServerReflectionRequest",
          output: "ServerReflectionResponse",
          clientStreaming: true,
          serverStreaming: true,
        },
      ],
    },
    messages: {
      ServerReflectionRequest: `host message_request.file_by_filename=3 message_request.file_containing_symbol
      message_request.all_extension_numbers_of_type=6 message_request.list_services`,
      ServerReflectionResponse: `valid_host original_request:ServerReflectionRequest
      message_response.file_descriptor_response:FileDescriptorResponse=4
      message_response.list_services_response:ListServiceResponse=6 message_response.error_response:ErrorResponse`,
      FileDescriptorResponse: "file_descriptor_proto:bytes[]",
      ListServiceResponse: "service:ServiceResponse[]",
      ServiceResponse: "name",
      ErrorResponse: "error_code:int32 error_message",
    },
  }),
);

const WELL_KNOWN = [file_google_protobuf_empty, file_google_protobuf_struct, file_google_protobuf_timestamp];
export const registry = createFileRegistry(
  create(FileDescriptorSetSchema, {
    file: [...WELL_KNOWN.map(({ proto }) => proto), ...[A2A_PROTO, ...REFLECTION].map(describeFile)],
  }),
);

/** A method or a field lies in the file of its service or message. */
function fileWith(symbol: string): DescFile | undefined {
  return (registry.get(symbol) ?? registry.get(symbol.replace(/\.\w+$/, "")))?.file;
}

function answer({ listServices, fileByFilename = "", fileContainingSymbol = "" }: JsonObject): JsonObject {
  if (listServices !== undefined) {
    const service = [...registry.files].flatMap(({ services }) => services.map(({ typeName }) => ({ name: typeName })));
    return { listServicesResponse: { service } };
  }
  const file = registry.getFile(String(fileByFilename)) ?? fileWith(String(fileContainingSymbol));
  if (!file)
    return { errorResponse: { errorCode: grpc.status.NOT_FOUND, errorMessage: "There is no such file or symbol." } };
  const fileDescriptorProto = [file, ...file.dependencies].map(({ proto }) =>
    toBinary(FileDescriptorProtoSchema, proto).toBase64(),
  );
  return { fileDescriptorResponse: { fileDescriptorProto } };
}

/** Server reflection, by which grpcurl and Postman call the service with no .proto file. `admit` rejects with a status. */
export function serveReflection(server: grpc.Server, admit: (call: ServerCall) => Promise<void>): void {
  for (const { package: name } of REFLECTION) {
    const [request, response] = ["Request", "Response"].map((kind) =>
      registry.getMessage(`${name}.ServerReflection${kind}`),
    ) as [DescMessage, DescMessage];
    const handle = async (call: grpc.ServerDuplexStream<JsonObject, JsonObject>): Promise<void> => {
      const answers = async function* (): AsyncIterable<JsonObject> {
        for await (const asked of call.iterator({ destroyOnReturn: false }))
          yield { originalRequest: asked, ...answer(asked) };
      };
      await admit(call)
        .then(() => pipeline(Readable.from(answers()), call as unknown as Duplex))
        .catch((status) => call.emit("error", status));
    };
    server.register(
      `/${name}.ServerReflection/ServerReflectionInfo`,
      handle as grpc.handleBidiStreamingCall<unknown, unknown>,
      (json) => Buffer.from(toBinary(response, fromJson(response, json as JsonObject))),
      (bytes) => toJson(request, fromBinary(request, bytes)),
      "bidi",
    );
  }
}
