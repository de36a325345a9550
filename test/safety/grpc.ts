import * as grpc from "@grpc/grpc-js";

/** The name of the status that an empty request to this method of A2A ends in. */
export async function grpcStatus(address, method, { headers = {}, credentials, options } = {}) {
  const client = new grpc.Client(address, credentials ?? grpc.credentials.createInsecure(), options);
  const same = (bytes) => bytes;
  const metadata = grpc.Metadata.fromHttp2Headers(headers);
  const call = client.makeServerStreamRequest(`/lf.a2a.v1.A2AService/${method}`, same, same, Buffer.of(), metadata);
  const { code } = await new Promise((resolve) =>
    call
      .on("error", () => {})
      .on("status", resolve)
      .resume(),
  );
  client.close();
  return grpc.status[code];
}
