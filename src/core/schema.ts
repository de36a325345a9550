import { runInNewContext } from "node:vm";
import { dereference, type Schema, Validator } from "@cfworker/json-schema";
import { Kind, type SchemaOptions, type TSchema, type TUnsafe, Type, TypeRegistry } from "@sinclair/typebox";
import { ErrandError, messageOf } from "./error.ts";
import { asJson } from "./message.ts";

/** Any JSON Schema, written by hand or with TypeBox. */
export type JsonSchema = object;

// Lets TypeBox's own checker, which Elysia and the A2A codecs use, check a `oneOf`.
TypeRegistry.Set<{ enum: unknown[] }>("OneOf", (schema, value) => schema.enum.includes(value));

/** One of these strings, as the plain `enum` that every client and model provider reads. */
export function oneOf<const T extends string>(values: readonly T[], options?: SchemaOptions): TUnsafe<T> {
  return Type.Unsafe<T>({ [Kind]: "OneOf", type: "string", enum: values, ...options });
}

/** A field that may be left out, with its description. */
export const optional = <T extends TSchema>(schema: T, description: string) =>
  Type.Optional<T>({ ...schema, description });

/** The validator's commonest messages, as a caller or a model would put them. */
const PLAIN_WORDS: [RegExp, string][] = [
  [/^Instance does not have required property (.*)\.$/s, "$1 is required."],
  [/^Property (.*) does not match additional properties schema\.$/s, "$1 is not a known field."],
  [/^Instance type "(\w+)" is invalid\. Expected (.*)\.$/, "must be of type $2, not $1."],
  [/^Instance does not match any of /, "must be one of "],
  [/^Instance /, "The value "],
];

const validators = new WeakMap<JsonSchema, Validator>();

function validatorFor(schema: JsonSchema): Validator {
  // The validator annotates the schema it is given.
  return validators.getOrInsertComputed(schema, () => new Validator(asJson(schema) as Schema, "2020-12"));
}

/** Why the value does not fit the schema, naming the place, or undefined if it fits. */
export function schemaMismatch(schema: JsonSchema, value: unknown): string | undefined {
  try {
    const { errors } = validatorFor(schema).validate(value);
    if (errors.length === 0) return undefined;
    // Errors run from the outside in, so the deepest names the cause. A `false` schema says less than its parent.
    const cause = errors
      .filter(({ keyword }, index) => keyword !== "false" || index === 0)
      .reduce((best, next) => (next.instanceLocation.length > best.instanceLocation.length ? next : best));
    const path = decodeURI(cause.instanceLocation).slice(2).replaceAll("/", ".");
    const reason = PLAIN_WORDS.reduce((text, [jargon, plain]) => text.replace(jargon, plain), cause.error);
    return path ? `${path}: ${reason}` : reason;
  } catch (error) {
    return messageOf(error).split("\n")[0];
  }
}

const CHECK_MS = 2000;

/** The same for a caller's schema, whose references or patterns could otherwise hold the event loop for ever. */
export function outputMismatch(schema: JsonSchema, value: unknown): string | undefined {
  try {
    return runInNewContext("check()", { check: () => schemaMismatch(schema, value) }, { timeout: CHECK_MS });
  } catch {
    throw new ErrandError("failed", `Checking the answer took over ${CHECK_MS} ms. Give a simpler schema for it.`);
  }
}

const TYPE_NAME = { enum: ["array", "boolean", "integer", "null", "number", "object", "string"] };
const SCHEMA_LIST = { type: "array" };

/** The keywords that are most often written wrongly, and that would then make every value a mismatch. */
const KEYWORDS = {
  properties: {
    type: { if: { type: "array" }, items: TYPE_NAME, else: TYPE_NAME },
    pattern: { type: "string", format: "regex" },
    required: { type: "array", items: { type: "string" } },
    properties: { type: "object", additionalProperties: { type: ["object", "boolean"] } },
    enum: { type: "array" },
    allOf: SCHEMA_LIST,
    anyOf: SCHEMA_LIST,
    oneOf: SCHEMA_LIST,
  },
};

/** Why a schema cannot be used, or undefined if it can. */
export function schemaError(schema: JsonSchema): string | undefined {
  try {
    const byUri = dereference(JSON.parse(JSON.stringify(schema)));
    for (const [uri, part] of Object.entries(byUri)) {
      if (typeof part === "boolean") continue;
      const path = decodeURI(uri.split("#/")[1] ?? "").replaceAll("/", ".");
      const dangling = part.$ref !== undefined && byUri[part.__absolute_ref__ ?? ""] === undefined;
      const fault = dangling ? `$ref: ${part.$ref} points at nothing.` : schemaMismatch(KEYWORDS, part);
      if (fault) return path ? `${path}.${fault}` : fault;
    }
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
