import { ErrandError } from "../core/error.ts";
import type { Artifact } from "../core/message.ts";
import { schemaMismatch } from "../core/schema.ts";

const text = { type: "string" };
const CONTENT_BY_KIND = { text: { text }, data: { data: {} }, bytes: { base64: text }, url: { url: text } };

const ARTIFACT = {
  type: "object",
  required: ["parts"],
  properties: {
    id: { type: "string", minLength: 1 },
    name: text,
    description: text,
    metadata: { type: "object" },
    parts: {
      type: "array",
      minItems: 1,
      items: {
        type: "object",
        required: ["kind"],
        properties: { kind: { enum: Object.keys(CONTENT_BY_KIND) }, mediaType: text, filename: text },
        allOf: Object.entries(CONTENT_BY_KIND).map(([kind, properties]) => ({
          anyOf: [
            { properties, required: Object.keys(properties) },
            { properties: { kind: { not: { const: kind } } } },
          ],
        })),
      },
    },
  },
};

/** A copy that the journal can store and every protocol can send. Untyped scripts hand in anything. */
export function checkedArtifact(published: Artifact): Artifact {
  const artifact = JSON.parse(JSON.stringify(published));
  if (schemaMismatch(ARTIFACT, artifact)) {
    const parts = '{kind: "text", text}, {kind: "data", data}, {kind: "bytes", base64} or {kind: "url", url}';
    throw new ErrandError("invalid", `ctx.publish takes {name?, parts}, where each part is ${parts}.`);
  }
  return artifact;
}
