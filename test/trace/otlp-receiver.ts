import { BinaryReader } from "@bufbuild/protobuf/wire";

/** The fields of opentelemetry-proto that the tests read, by number: `[name, type, repeated?]`. */
const VALUE = { 1: ["stringValue", "string"], 3: ["intValue", "int64"] };
VALUE[5] = ["arrayValue", { 1: ["values", VALUE, true] }];
const ATTRIBUTES = ["attributes", { 1: ["key", "string"], 2: ["value", VALUE] }, true];
const SPAN = {
  1: ["traceId", "bytes"],
  2: ["spanId", "bytes"],
  3: ["traceState", "string"],
  4: ["parentSpanId", "bytes"],
  5: ["name", "string"],
  6: ["kind", "int32"],
  9: ATTRIBUTES,
  15: ["status", { 3: ["code", "int32"] }],
};
const REQUEST = {
  1: [
    "resourceSpans",
    { 1: ["resource", { 1: ATTRIBUTES }], 2: ["scopeSpans", { 2: ["spans", SPAN, true] }, true] },
    true,
  ],
};

function decode(bytes, fields) {
  const message = {};
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
    const [number, wireType] = reader.tag();
    const [name, type, repeated] = fields[number] ?? [];
    const read = !name
      ? reader.skip(wireType, number)
      : typeof type === "string"
        ? reader[type]()
        : decode(reader.bytes(), type);
    const value = type === "bytes" ? read.toHex() : read;
    if (name) message[name] = repeated ? [...(message[name] ?? []), value] : value;
  }
  return message;
}

const plain = ({ stringValue, intValue, arrayValue }) =>
  stringValue ?? arrayValue?.values.map(plain) ?? Number(intValue);
const attributesOf = ({ attributes }) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

/** An OTLP/HTTP receiver on loopback, for both encodings. */
export function startReceiver() {
  const spans = [];
  const exports = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: {
      async "/v1/traces"(request) {
        const { headers } = request;
        const sent = await request.bytes();
        const bytes = headers.get("content-encoding") === "gzip" ? Bun.gunzipSync(sent) : sent;
        const text = Buffer.from(bytes).toString();
        const isJson = headers.get("content-type") === "application/json";
        exports.push({ headers, text });
        for (const { resource, scopeSpans } of (isJson ? JSON.parse(text) : decode(bytes, REQUEST)).resourceSpans) {
          for (const span of scopeSpans.flatMap((scope) => scope.spans)) {
            spans.push({ ...span, attributes: attributesOf(span), resource: attributesOf(resource) });
          }
        }
        return new Response(isJson ? "{}" : "", { headers: { "content-type": headers.get("content-type") } });
      },
    },
  });
  return { url: server.url.origin, spans, exports, stop: () => server.stop(true) };
}
