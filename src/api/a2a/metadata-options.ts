// Task options over A2A: the fields of the task API, in a message's metadata and in camel case.
import { type TSchema, Type } from "@sinclair/typebox";
import { invalidField } from "../../core/error.ts";
import { isObject } from "../../core/json.ts";
import type { Metadata } from "../../core/message.ts";
import { camelCase, TaskOptionsSchema, TURN_OPTIONS } from "../../core/task-options.ts";
import { checked } from "../http/validation.ts";
import { ARGUMENT_FIELDS, type TaskRequest } from "../task-request.ts";
import type { SendRequest } from "./codec/codec.ts";

export const OPTIONS_EXTENSION = "urn:errand:a2a:task-options:v1";

const FIELDS: Record<string, TSchema> = { ...ARGUMENT_FIELDS, ...TaskOptionsSchema.properties };

/** The name in `fields` that a key spells, in any letter case, with or without its underscores. */
function nameOf(key: string, fields: object): string | undefined {
  const letters = (name: string): string => name.replace(/[_-]/g, "").toLowerCase();
  return Object.keys(fields).find((name) => letters(name) === letters(key));
}

/** A value with the schema's own names for its keys. Keys that the caller chooses, such as labels, stay. */
function respelled(value: unknown, { properties, additionalProperties }: TSchema, at: string): unknown {
  if (!isObject(value) || !properties) return value;
  const entries = Object.entries(value).map(([key, inner]) => {
    const name = nameOf(key, properties);
    const schema = name ? properties[name] : additionalProperties;
    return [name ?? key, schema ? respelled(inner, schema, `${at}.${key}`) : inner];
  });
  const result = Object.fromEntries(entries);
  if (Object.keys(result).length < entries.length) throw invalidField(at, "one field is given in two spellings");
  return result;
}

/** Reads them from the message and from the request around it. Keys that are not ours are left alone. */
export function readOptions({ message, metadata }: SendRequest): TaskRequest {
  const options: Record<string, unknown> = {};
  const read = (source: unknown, place: string): void => {
    for (const [key, given] of Object.entries(isObject(source) ? source : {})) {
      const at = `${place}.${key}`;
      if (key === OPTIONS_EXTENSION) read(given, at);
      if (nameOf(key, TURN_OPTIONS.policy.properties)) throw invalidField(at, `this belongs in ${place}.policy`);
      const name = nameOf(key, FIELDS);
      if (!name || given === null) continue;
      const value = checked(FIELDS[name] as TSchema, respelled(given, FIELDS[name] as TSchema, at), at);
      if (name in options && !Bun.deepEquals(options[name], value))
        throw invalidField(at, "this option is given twice, with different values");
      options[name] = value;
    }
  };
  read(metadata, "metadata");
  read(message.metadata, "message.metadata");
  return options;
}

/** Metadata as it may be stored. */
export function withoutSecrets(metadata: Metadata | undefined): Metadata | undefined {
  const kept = Object.entries(metadata ?? {})
    .filter(([key]) => nameOf(key, FIELDS) !== "secrets")
    .map(([key, value]) => [key, key === OPTIONS_EXTENSION && isObject(value) ? withoutSecrets(value) : value]);
  return metadata && Object.fromEntries(kept);
}

function camelCaseNames(key: string, value: unknown): unknown {
  if (key !== "properties" || !isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, schema]) => [camelCase(name), schema]));
}

const EXAMPLES = [
  {
    text: "open shop.example/login, fill User with ann, fill Password with {{secret:shop}}, click Sign in",
    metadata: { secrets: { shop: { value: "correct horse", domains: ["shop.example"] } }, saveProfileAs: "shop" },
  },
  {
    text: "open shop.example/orders and report the text",
    metadata: { profile: "shop", mode: "chat", policy: { domainAllowlist: ["shop.example"] } },
  },
];

/** For the card. The schema is JSON text, since signature checks and protobuf readers drop empty values. */
export function optionsExtension(): object {
  return {
    uri: OPTIONS_EXTENSION,
    description:
      "Put a task's options in message.metadata. Each is honoured or the message is refused; other keys are ignored. " +
      "schema is their JSON Schema, as JSON text. Each example is a message's text and metadata.",
    params: { schema: JSON.stringify(Type.Object(FIELDS), camelCaseNames), examples: EXAMPLES },
  };
}
