import { readFileSync } from "node:fs";
import type { TSchema } from "@sinclair/typebox";
import type { Command } from "commander";
import { invalid, messageOf } from "../core/error.ts";
import { camelCase, TaskOptionsSchema } from "../core/task-options.ts";
import { type FieldSchema, valueOfText } from "../core/tool-task.ts";
import { flagName } from "../read-settings.ts";
import { flagFor } from "./setting-flags.ts";

const OPTIONS = Object.entries<TSchema & FieldSchema>(TaskOptionsSchema.properties);

/** Adds a flag for each task option. One that has a setting's name shares that setting's flag. */
export function withOptionFlags(command: Command): Command {
  for (const [name, schema] of OPTIONS) {
    const flag = flagFor(camelCase(name), schema);
    const shared = command.options.find(({ long }) => long === flag.long);
    if (shared) shared.hideHelp(false).description = flag.description;
    else command.addOption(flag);
  }
  return command;
}

/** A flag that takes JSON, or `@FILE` for the JSON in a file. */
export function jsonText(flag: string, text: string): string {
  try {
    return text.startsWith("@") ? new TextDecoder().decode(readFileSync(text.slice(1))) : text;
  } catch (error) {
    throw invalid(`${flag}: ${messageOf(error)}`);
  }
}

/** The flags that were given, under the task API's names, still to be checked. */
export function givenOptions(flags: object): Record<string, unknown> {
  const given = OPTIONS.flatMap(([name, schema]) => {
    const key = camelCase(name);
    const value = flags[key as keyof object] as string | true | undefined;
    if (typeof value !== "string") return value ? [[name, value]] : [];
    if (schema.enum) return [[name, value.trim().toLowerCase()]];
    return [[name, valueOfText(schema.type === "object" ? jsonText(flagName(key), value) : value, schema)]];
  });
  return Object.fromEntries(given);
}
