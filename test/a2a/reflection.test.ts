import { expect, test } from "bun:test";
import * as sdk from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import { create, createFileRegistry, fromBinary, fromJson, ScalarType, toBinary, toJson } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import * as grpc from "@grpc/grpc-js";
import { registry } from "../../src/api/a2a/reflection/service.ts";
import { startAgent } from "./support/server.ts";

const SCALARS = { [ScalarType.BYTES]: "AQI=", [ScalarType.BOOL]: true, [ScalarType.INT32]: 7 };
const WELL_KNOWN = { Struct: { a: 1 }, Value: "any", Timestamp: "2026-01-02T03:04:05.678Z" };

/** JSON with every field set; of a oneof, the member that `pick` counts to. */
function filled(type, pick) {
  const one = (field) =>
    field.message
      ? filled(field.message, pick)
      : (field.enum?.values.at(-1).name ?? SCALARS[field.scalar] ?? field.name);
  const value = (field) => ({ list: [one(field)], map: { key: one(field) } })[field.fieldKind] ?? one(field);
  const fields = type.fields.filter(
    (field) => !field.oneof || field.oneof.fields.at(pick % field.oneof.fields.length) === field,
  );
  return WELL_KNOWN[type.name] ?? Object.fromEntries(fields.map((field) => [field.jsonName, value(field)]));
}

test("reflection needs the token, and describes each message as the official codecs read it", async () => {
  await using errand = await startAgent({ GRPC_ADDR: "127.0.0.1:0", A2A_TOKEN: "token" });
  const client = new grpc.Client(errand.urls.grpc, grpc.credentials.createInsecure());
  const reflect = (version, asked, authorization = "Bearer token") => {
    const { input, output } = registry.getService(`grpc.reflection.${version}.ServerReflection`).methods[0];
    const call = client.makeBidiStreamRequest(
      `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
      (json) => Buffer.from(toBinary(input, fromJson(input, json))),
      (bytes) => toJson(output, fromBinary(output, bytes)),
      grpc.Metadata.fromHttp2Headers({ authorization }),
    );
    for (const request of asked) call.write(request);
    return call.end().toArray();
  };
  await expect(reflect("v1alpha", [{ listServices: "" }], "Bearer wrong")).rejects.toThrow("UNAUTHENTICATED");
  const [listed, missing, found] = await reflect("v1", [
    { listServices: "" },
    { fileContainingSymbol: "no.Such" },
    { fileContainingSymbol: "lf.a2a.v1.A2AService.GetTask" },
  ]);
  client.close();
  expect(listed.listServicesResponse.service).toContainEqual({ name: "lf.a2a.v1.A2AService" });
  expect(missing.errorResponse.errorCode).toBe(grpc.status.NOT_FOUND);

  const file = found.fileDescriptorResponse.fileDescriptorProto
    .map((base64) => fromBinary(FileDescriptorProtoSchema, Uint8Array.fromBase64(base64)))
    .reverse();
  const { methods } = createFileRegistry(create(FileDescriptorSetSchema, { file })).getService("lf.a2a.v1.A2AService");
  expect(methods.map(({ localName }) => localName).sort()).toEqual(Object.keys(A2AService).sort());
  for (const { localName, methodKind, input, output } of methods) {
    const { requestDeserialize, responseDeserialize, responseStream } = A2AService[localName];
    expect(methodKind).toBe(responseStream ? "server_streaming" : "unary");
    for (const [type, decode] of [
      [input, requestDeserialize],
      [output, responseDeserialize],
    ]) {
      for (const pick of type.name === "Empty" ? [] : [0, 1, 2, 3]) {
        const json = filled(type, pick);
        expect(Reflect.get(sdk, type.name).toJSON(decode(Buffer.from(toBinary(type, fromJson(type, json)))))).toEqual(
          json,
        );
      }
    }
  }
});
