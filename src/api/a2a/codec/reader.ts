import { type Static, type TObject, type TProperties, type TSchema, Type } from "@sinclair/typebox";
import { type TypeCheck, TypeCompiler } from "@sinclair/typebox/compiler";
import { type ValueError, ValueErrorType } from "@sinclair/typebox/errors";
import { invalidField } from "../../../core/error.ts";
import { isObject } from "../../../core/json.ts";
import { LIMITS } from "../../../core/limits.ts";

export const maybe = Type.Optional;
export const Id = Type.String({ minLength: 1, maxLength: LIMITS.idChars });
/** An empty one counts as absent. */
export const MaybeId = maybe(Type.String({ maxLength: LIMITS.idChars }));
export const MaybeText = maybe(Type.String());
export const MaybeList = maybe(Type.Array(Type.String()));
export const MaybeFlag = maybe(Type.Boolean());
export const MaybeCount = maybe(Type.Integer({ minimum: 0 }));
export const MaybeStruct = maybe(Type.Unsafe<Record<string, unknown>>(Type.Object({})));

/** Closed, so that only a request in canonical form passes the first check. Unknown keys are dropped, not refused. */
export function fields<T extends TProperties>(properties: T): TObject<T> {
  return Type.Object(properties, { additionalProperties: false });
}

/** Checks a value against the schema, after undoing whatever liberties ProtoJSON allows a writer (§5.5). */
export function reader<T extends TSchema>(schema: T): (value: unknown) => Static<T> {
  let compiled: TypeCheck<T> | undefined;
  return (value) => {
    compiled ??= TypeCompiler.Compile(schema);
    if (compiled.Check(value)) return value;
    const canonical = canonicalize(schema, value ?? {});
    if (compiled.Check(canonical)) return canonical;
    const error = compiled.Errors(canonical).First() as ValueError;
    const path = error.path.replace(/\/(\d+)/g, "[$1]").replaceAll("/", ".");
    throw invalidField(path.slice(1) || "params", describe(error));
  };
}

function canonicalize(schema: TSchema, value: unknown): unknown {
  if (schema.additionalProperties === false && isObject(value)) return canonicalFields(schema.properties, value);
  if (schema.items && Array.isArray(value)) return value.map((item) => canonicalize(schema.items, item));
  // `numbered` lists a protobuf enum's names in the order of their numbers.
  if (schema.numbered && typeof value === "number") return schema.numbered[value] ?? value;
  if (typeof value !== "string") return value;
  if (schema.type === "integer" && /^-?\d+$/.test(value)) return Number(value);
  // A query string has only text.
  if (schema.type === "boolean" && /^(true|false)$/i.test(value)) return value.length === 4;
  return value;
}

function canonicalFields(properties: TProperties, value: Record<string, unknown>): object {
  const result: Record<string, unknown> = {};
  for (const [name, schema] of Object.entries(properties)) {
    const given = value[name] ?? value[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
    // Null means unset, except in a field that holds any JSON value.
    if (given != null || (given === null && schema.anyJson)) result[name] = canonicalize(schema, given);
  }
  return result;
}

function describe({ type, schema, message }: ValueError): string {
  if (type === ValueErrorType.ObjectRequiredProperty) return "is required";
  if (type === ValueErrorType.StringMinLength || type === ValueErrorType.ArrayMinItems) return "must not be empty";
  if (schema.enum) return `expected one of ${schema.enum.join(", ")}`;
  return message.replace("Expected", "expected");
}
