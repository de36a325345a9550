// The tools that the MCP conformance suite calls, written as an operator would. MCP shows each dot as an underscore.
const bytes = (type) => new Blob([new Uint8Array(8)], { type });
const file = (mediaType) => ({ kind: "bytes", base64: "AAAA", mediaType });
const tool = (name, handler, input) => ({ name, description: name, readOnly: true, handler, input });

export const tools = [
  tool("test.simple_text", () => "This is a simple text response for testing."),
  tool("test.image_content", () => bytes("image/png")),
  tool("test.audio_content", () => bytes("audio/wav")),
  tool("test.embedded_resource", () => bytes("application/pdf")),
  tool("test.multiple_content_types", (_, ctx) => {
    ctx.publish({ parts: [file("image/png"), file("application/pdf")] });
    return "Several kinds of content";
  }),
  tool("test.error_handling", () => Promise.reject(new Error("This tool always fails"))),
  tool("test.tool_with_progress", async (_, ctx) => {
    for (const line of ["Starting", "Half way", "Done"]) {
      ctx.progress(line);
      await Bun.sleep(50);
    }
    return "Finished";
  }),
  tool("json.schema_2020_12_tool", () => "Taken", {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    $defs: { address: { type: "object", properties: { city: { type: "string" } } } },
    properties: { name: { type: "string" }, address: { $ref: "#/$defs/address" } },
    additionalProperties: false,
  }),
];
