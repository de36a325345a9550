import { isObject } from "../../../core/json.ts";
import type { JsonSchema } from "../../../core/schema.ts";

type Schema = Record<string, unknown>;

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const LIMITS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];
/** Providers accept only some formats and some regex syntax, so these are told in the description. */
const DESCRIBED = ["format", "pattern"];
const KEY = /^[\w.-]{1,64}$/;
/** References can multiply a small schema into a huge one. */
const MAX_NODES = 5000;
const MAX_DEPTH = 30;

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const propertiesOf = ({ properties }: Schema): Schema => (isObject(properties) ? properties : {});
const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

/** A tool's input cannot be put in a form that providers take. The message says why. */
export class UntranslatableSchema extends Error {}

/**
 * A tool's input in the part of JSON Schema that every provider takes: an object at the top, no references, items
 * on every array, and plain keys. It may allow more than the original, which the tool call still enforces.
 */
export class PortableSchema {
  readonly schema: Schema;
  readonly #root: Schema;
  /** By the path of an object in the arguments: its keys that were replaced, and their replacements. */
  readonly #renamed = new Map<string, Map<string, string>>();
  #nodes = 0;

  constructor(input: JsonSchema = {}) {
    this.#root = input as Schema;
    const top = this.#translate(input, []);
    if (top.type !== undefined && ![top.type].flat().includes("object")) {
      throw new UntranslatableSchema("its input is not an object");
    }
    const { properties = {}, required, description } = mergeChoices(top);
    this.schema = this.#renameKeys({ type: "object", description, properties, required }, "");
  }

  /** The model's arguments under the tool's own keys. */
  toTool(args: unknown): unknown {
    return this.#mapKeys(args, "", true);
  }

  toModel(args: unknown): unknown {
    return this.#mapKeys(args, "", false);
  }

  /** `above` holds the schemas that this one is inside of, at which a recursive reference is cut off. */
  #translate(given: unknown, above: unknown[]): Schema {
    if (++this.#nodes > MAX_NODES) throw new UntranslatableSchema("its input schema is too large");
    if (!isObject(given)) return {};
    if (above.includes(given) || above.length > MAX_DEPTH) return given.type === "object" ? { type: "object" } : {};
    const inner = (schema: unknown): Schema => this.#translate(schema, [...above, given]);
    const types = [given.type].flat().filter((type) => TYPES.includes(type as string));
    const notes = DESCRIBED.flatMap((key) => (typeof given[key] === "string" ? `(${key}: ${given[key]})` : []));
    const properties = Object.entries(propertiesOf(given)).filter(([, schema]) => schema !== false);
    const items = [...listOf(given.prefixItems), given.items].flat().filter(isObject);
    const choices = [...listOf(given.anyOf), ...listOf(given.oneOf)];
    const values = "const" in given ? [given.const] : listOf(given.enum);
    const required = listOf(given.required).filter((key) => typeof key === "string");
    const own = withoutEmpty({
      type: types.length > 1 ? types : types[0],
      description: [typeof given.description === "string" ? given.description : [], notes].flat().join(" "),
      enum: values.length > 0 && values,
      ...Object.fromEntries(LIMITS.map((key) => [key, typeof given[key] === "number" && given[key]])),
      properties: properties.length > 0 && Object.fromEntries(properties.map(([key, value]) => [key, inner(value)])),
      required: required.length > 0 && required,
      additionalProperties: isObject(given.additionalProperties) && inner(given.additionalProperties),
      items: (items.length > 0 || types.includes("array")) && anyOf(items.map(inner)),
      anyOf: choices.length > 0 && choices.map(inner),
    });
    if (given.default != null) own.default = given.default;
    const bases = [...listOf(given.allOf), ...(typeof given.$ref === "string" ? [this.#resolve(given.$ref)] : [])];
    return [...bases.map(inner), own].reduce(mergeBoth);
  }

  #resolve(ref: string): unknown {
    const steps = decodeURIComponent(ref).split("/");
    const step = (at: unknown, key: string): unknown => Object(at)[key.replaceAll("~1", "/").replaceAll("~0", "~")];
    const target = steps[0] === "#" ? steps.slice(1).reduce(step, this.#root) : withId(this.#root, ref);
    if (target === undefined) throw new UntranslatableSchema(`its input schema refers to ${ref}, which is not in it`);
    return target;
  }

  #renameKeys(schema: Schema, path: string): Schema {
    const properties = propertiesOf(schema);
    const nameOf = (key: string): string => {
      if (KEY.test(key)) return key;
      const names = this.#renamed.getOrInsertComputed(path, () => new Map());
      const plain = key.replace(/[^\w.-]/g, "_");
      const isFree = KEY.test(plain) && !(plain in properties) && ![...names.values()].includes(plain);
      return names.getOrInsert(key, isFree ? plain : `${plain.slice(0, 56)}_${Bun.hash.crc32(key).toString(36)}`);
    };
    const renamed = Object.entries(properties).map(([key, value]) => [
      nameOf(key),
      this.#renameKeys(value as Schema, `${path}/${key}`),
    ]);
    // Gemini refuses a required key that is not among the properties.
    const required = (listOf(schema.required) as string[]).filter((key) => key in properties).map(nameOf);
    return {
      ...schema,
      ...(isObject(schema.properties) && { properties: Object.fromEntries(renamed) }),
      required: required.length > 0 ? required : undefined,
      ...(isObject(schema.items) && { items: this.#renameKeys(schema.items, path) }),
      ...(Array.isArray(schema.anyOf) && { anyOf: schema.anyOf.map((choice) => this.#renameKeys(choice, path)) }),
    };
  }

  #mapKeys(value: unknown, path: string, toTool: boolean): unknown {
    if (this.#renamed.size === 0) return value;
    if (Array.isArray(value)) return value.map((item) => this.#mapKeys(item, path, toTool));
    if (!isObject(value)) return value;
    const names = [...(this.#renamed.get(path) ?? [])];
    const entries = Object.entries(value).map(([key, inner]) => {
      const [own, plain] = names.find((pair) => pair.includes(key)) ?? [key, key];
      return [toTool ? own : plain, this.#mapKeys(inner, `${path}/${own}`, toTool)];
    });
    return Object.fromEntries(entries);
  }
}

function withoutEmpty(schema: Schema): Schema {
  return Object.fromEntries(Object.entries(schema).filter(([, value]) => value || value === 0));
}

/** TypeBox and others refer to a part of the same schema by its `$id`. */
function withId(node: unknown, id: string): unknown {
  if (typeof node !== "object" || node === null) return undefined;
  if ("$id" in node && node.$id === id) return node;
  return Object.values(node).reduce((found, child) => found ?? withId(child, id), undefined);
}

function anyOf(schemas: Schema[]): Schema {
  const choices = distinct(schemas);
  return choices.length > 1 ? { anyOf: choices } : (choices[0] ?? {});
}

function mergeBoth(one: Schema, other: Schema): Schema {
  const properties = { ...propertiesOf(one) };
  for (const [key, schema] of Object.entries(propertiesOf(other))) {
    properties[key] = mergeBoth((properties[key] ?? {}) as Schema, schema as Schema);
  }
  const required = distinct([...listOf(one.required), ...listOf(other.required)]);
  return {
    ...one,
    ...other,
    ...(Object.keys(properties).length > 0 && { properties }),
    ...(required.length > 0 && { required }),
  };
}

/** One object with the keys of every choice, whose description says which keys go together. */
function mergeChoices(schema: Schema): Schema {
  const choices = (listOf(schema.anyOf) as Schema[]).map(mergeChoices);
  if (choices.length === 0) return schema;
  const properties = { ...propertiesOf(schema) };
  for (const key of new Set(choices.flatMap((choice) => Object.keys(propertiesOf(choice))))) {
    const forms = choices.flatMap((choice) => propertiesOf(choice)[key] ?? []) as Schema[];
    properties[key] = mergeBoth(anyOf(forms), (properties[key] ?? {}) as Schema);
  }
  const needs = choices.map((choice) => listOf(choice.required));
  const always = needs.reduce((common, keys) => common.filter((key) => keys.includes(key)));
  const sets = distinct(needs.map((keys) => keys.join(" and ")));
  const note = sets.length > 1 && sets.every(Boolean) ? `Give one of: ${sets.join("; ")}.` : [];
  const description = [schema.description ?? [], note].flat().join(" ") || undefined;
  return { description, properties, required: distinct([...listOf(schema.required), ...always]) };
}
