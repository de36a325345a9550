import type { TSchema } from "@sinclair/typebox";
import { type Command, Option } from "commander";
import { flagName, readSettings, SETTINGS, variableName } from "../read-settings.ts";
import type { SettingsInput } from "../settings.ts";

const PLACEHOLDERS: Record<string, string> = {
  integer: "<n>",
  number: "<n>",
  array: "<a,b>",
  object: "<json>",
  address: "<host:port>",
};

export function flagFor(key: string, schema: TSchema): Option {
  const placeholder = schema.type === "boolean" ? "" : (PLACEHOLDERS[schema.accepts ?? schema.type] ?? "<text>");
  const fallback = schema.default && String(schema.default) ? ` (default: ${schema.default})` : "";
  const option = new Option(`${flagName(key)} ${placeholder}`, schema.description + fallback);
  // Commander would read --no-retry as the opposite of a flag --retry.
  option.negate = false;
  return option;
}

/** Adds a flag for each setting. Secrets get none: any user can read a command line. */
export function withSettingFlags(command: Command, shown: "all" | readonly (keyof SettingsInput)[]): Command {
  for (const [key, schema] of SETTINGS) {
    if (schema.secret) continue;
    const option = flagFor(key, schema);
    command.addOption(option.hideHelp(shown !== "all" && !shown.includes(key as keyof SettingsInput)));
  }
  return shown === "all"
    ? command
    : command.addHelpText("after", "\nIt also takes the settings of `errand serve --help`.");
}

export function givenSettings(command: Command): SettingsInput {
  return readSettings(process.env, command.opts());
}

export function secretVariables(): string {
  return SETTINGS.flatMap(([key, { secret, description }]) =>
    secret ? [`  ${variableName(key).padEnd(22)}${description}`] : [],
  ).join("\n");
}
