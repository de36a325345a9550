import type { Static, TSchema } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import { isObject } from "../../core/json.ts";
import { schemaMismatch } from "../../core/schema.ts";

/** Clients in many languages write an unset field as null. Values that the schema leaves open keep their nulls. */
export function dropNulls(value: unknown, schema: TSchema): void {
  if (typeof value !== "object") return;
  const { properties, additionalProperties, items, anyOf = [] } = schema;
  for (const option of anyOf) dropNulls(value, option);
  if (items && Array.isArray(value)) for (const item of value) dropNulls(item, items);
  if (isObject(additionalProperties) && isObject(value))
    for (const entry of Object.values(value)) dropNulls(entry, additionalProperties as TSchema);
  if (!properties || !isObject(value) || Object.keys(properties).length === 0) return;
  for (const name in value) {
    if (value[name] === null) delete value[name];
    else if (Object.hasOwn(properties, name)) dropNulls(value[name], properties[name]);
  }
}

/** The error for a value that does not fit, if it does not. `at` is where the request held it. */
export function validationError(schema: TSchema, value: unknown, at?: string): ErrandError | undefined {
  const mismatch = schemaMismatch(schema, value);
  if (!mismatch) return undefined;
  const field = at ?? /^([\w.]+): /.exec(mismatch)?.[1];
  return new ErrandError("invalid", at ? `${at}: ${mismatch}` : mismatch.replace(/^must/, "The body must"), { field });
}

/** For a part of a request whose schema depends on the rest. */
export function checked<T extends TSchema>(schema: T, value: unknown, at: string): Static<T> {
  dropNulls(value, schema);
  const error = validationError(schema, value, at);
  if (error) throw error;
  return value;
}
