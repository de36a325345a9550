import { parseArgs } from "node:util";
import type { TObject, TSchema } from "@sinclair/typebox";
import { invalid, messageOf } from "../core/error.ts";
import { tryParseJson } from "../core/json.ts";
import type { RegisteredTool } from "../core/tool.ts";

const takesList = (schema: TSchema): boolean => schema.type === "array" || Boolean(schema.anyOf?.some(takesList));

/** The arguments that need no flag, in order: the required ones, then those that are neither a switch nor a list. */
function positionalsOf({ properties, required = [] }: TObject): string[] {
  const optional = Object.entries(properties).filter(([, { type }]) => type !== "boolean" && type !== "array");
  return [...new Set([...required, ...optional.map(([name]) => name)])];
}

export function usageOf({ name, description, input }: RegisteredTool): string {
  const { properties, required = [] } = input as TObject;
  const words = Object.entries(properties).map(([key, schema]) => {
    const value = (schema.enum?.join("|") ?? key.toUpperCase()) + (takesList(schema) ? "..." : "");
    if (required.includes(key)) return schema.type === "boolean" ? "true|false" : value;
    return schema.type === "boolean" ? `[--${key}]` : `[--${key} ${value}]`;
  });
  return `Usage: errand ${[...name.split("."), ...words].join(" ")}\n${description}`;
}

/** A command line as the tool's arguments, which the tool call then checks; and the addresses after `--allow`. */
export function parseToolArguments(
  tool: RegisteredTool,
  words: string[],
): { args: Record<string, unknown>; allow: string[] } {
  const input = tool.input as TObject;
  const options = Object.fromEntries(
    Object.entries(input.properties).map(([name, schema]) => [
      name,
      { type: schema.type === "boolean" ? "boolean" : "string", multiple: takesList(schema) } as const,
    ]),
  );
  try {
    const { values, positionals } = parseArgs({
      args: words,
      options: { ...options, allow: { type: "string", multiple: true } },
      allowPositionals: true,
      allowNegative: true,
    });
    const { allow = [], ...args } = values as Record<string, unknown>;
    for (const [name, schema] of positionalsOf(input).map(
      (name) => [name, input.properties[name] as TSchema] as const,
    )) {
      if (name in args || positionals.length === 0) continue;
      args[name] = takesList(schema) && positionals.length > 1 ? positionals.splice(0) : positionals.shift();
    }
    if (positionals.length > 0)
      throw new Error(`"${positionals[0]}" is one argument too many. Quote a value that has spaces.`);
    for (const [name, value] of Object.entries(args)) {
      const isJson = /^(boolean|integer|number|object)$/.test(input.properties[name]?.type);
      if (isJson && typeof value === "string") args[name] = tryParseJson(value) ?? value;
    }
    return { args, allow: allow as string[] };
  } catch (error) {
    throw invalid(`${messageOf(error)}\n${usageOf(tool)}`);
  }
}
