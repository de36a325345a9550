import { availableParallelism, homedir, totalmem } from "node:os";
import { join, resolve } from "node:path";
import type { TSchema } from "@sinclair/typebox";
import { canonicalLocale, canonicalTimezone, parseViewport, VIEWPORT_SIDES } from "./core/browser-options.ts";
import { ErrandError } from "./core/error.ts";
import { splitPair } from "./core/grants.ts";
import { tryParseJson } from "./core/json.ts";
import { normalizeHost, type Policy } from "./core/policy.ts";
import { schemaMismatch } from "./core/schema.ts";
import { type Settings, type SettingsInput, SettingsSchema } from "./settings.ts";

export type Environment = Record<string, string | undefined>;

export const SETTINGS: [key: string, schema: TSchema][] = Object.entries(SettingsSchema.properties);
export const DEFAULT_WALL_CLOCK_SECS = 900;

const BOOLEANS: Record<string, boolean> = { 1: true, true: true, yes: true, 0: false, false: false, no: false };

export function variableName(key: string, prefix = "ERRAND"): string {
  return `${prefix}_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

export function flagName(key: string): string {
  return `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

/** `host:port`, `[::1]:port`, or `:port` for every interface. */
export function parseAddress(address: string): { hostname: string; port: number } | undefined {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(address) ?? [];
  if (!port || Number(port) > 65535) return undefined;
  return { hostname: bracketed ?? (plain || "0.0.0.0"), port: Number(port) };
}

const FORMS: Record<string, { parse(text: string): string | undefined; accepted: string }> = {
  address: { parse: (text) => parseAddress(text) && text, accepted: "HOST:PORT, such as 127.0.0.1:8080" },
  host: { parse: normalizeHost, accepted: "host names without scheme, port or path, separated by commas" },
  url: {
    parse: (text) => (/^https?:$/.test(URL.parse(text)?.protocol ?? "") ? text : undefined),
    accepted: "an http:// or https:// URL",
  },
  devtools: {
    parse: (text) => (/^(http|ws)s?:$/.test(URL.parse(text)?.protocol ?? "") ? text : undefined),
    accepted: "an http(s):// or ws(s):// URL, such as http://127.0.0.1:9222",
  },
  locale: { parse: canonicalLocale, accepted: "a language tag, such as de-DE" },
  timezone: { parse: canonicalTimezone, accepted: "a time zone, such as Europe/Berlin" },
  viewport: {
    parse: (text) => parseViewport(text) && text,
    accepted: `WIDTHxHEIGHT, each from ${VIEWPORT_SIDES.minimum} to ${VIEWPORT_SIDES.maximum}, such as 1920x1080`,
  },
  header: { parse: (text) => /^[ -~]+$/.exec(text)?.[0], accepted: "printable ASCII" },
  pair: { parse: (text) => splitPair(text) && text, accepted: "NAME=CALLER entries, separated by commas" },
  proxy: {
    parse: (text) => FORMS.url?.parse(splitPair(text)?.[1] ?? "") && text,
    accepted: "NAME=URL entries with http:// or https:// URLs, separated by commas",
  },
};

function accepted(schema: TSchema): string {
  if (schema.accepts) return FORMS[schema.accepts]?.accepted ?? "";
  if (schema.enum) return `one of ${schema.enum.join(", ")}`;
  if (schema.type === "boolean") return "1 or 0, true or false, yes or no";
  if (schema.type === "object") return `a JSON object${schema.secret ? " of strings" : ""}, such as {"name": "value"}`;
  if (schema.type === "number") return `a number of seconds above 0, up to ${schema.maximum}`;
  if (schema.type !== "integer") return schema.type === "array" ? "a list of strings" : "a string";
  return `a whole number from ${schema.minimum}${schema.maximum ? ` to ${schema.maximum}` : " up"}`;
}

function fromText(schema: TSchema, text: string): unknown {
  if (schema.type === "boolean") return BOOLEANS[text.toLowerCase()];
  if (schema.type === "object") return tryParseJson(text);
  if (schema.type === "array") return text.split(",").flatMap((item) => item.trim() || []);
  if (schema.type === "string") return schema.enum ? text.toLowerCase() : text;
  return /^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

function parseValue(source: string, schema: TSchema, given: unknown): unknown {
  const value = typeof given === "string" ? fromText(schema, given.trim()) : given;
  const refuse = (): never => {
    const shown = schema.secret ? "not valid" : JSON.stringify(given);
    throw new ErrandError("invalid", `${source} is ${shown}; it takes ${accepted(schema)}.`);
  };
  if (value === undefined || schemaMismatch(schema, value)) refuse();
  const form = FORMS[schema.accepts];
  if (!form) return value;
  // An allow-list of nothing but commas must not quietly mean "any host".
  if (typeof given === "string" && String(value) === "") refuse();
  const parse = (text: string): string => form.parse(text) ?? refuse();
  return Array.isArray(value) ? value.map(parse) : parse(value as string);
}

/** What was set, checked. A flag wins over ERRAND_NAME, which wins over NEVOFLUX_NAME; an empty value is unset. */
export function readSettings(
  env: Environment,
  flags: Record<string, unknown> = {},
  nameOfFlag: (key: string) => string = flagName,
): SettingsInput {
  const settings: Record<string, unknown> = {};
  for (const [key, schema] of SETTINGS) {
    const variables = schema.flagOnly ? [] : [variableName(key), variableName(key, "NEVOFLUX")];
    const sources = [[nameOfFlag(key), flags[key]] as const, ...variables.map((name) => [name, env[name]] as const)];
    const found = sources.find(([, value]) => (typeof value === "string" ? value.trim() : value !== undefined));
    if (found) settings[key] = parseValue(found[0], schema, found[1]);
  }
  return settings;
}

function userDataDir(env: Environment): string {
  if (env.XDG_DATA_HOME) return env.XDG_DATA_HOME;
  return join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/share");
}

export function withDefaults(given: SettingsInput, env: Environment = process.env): Settings {
  const defaults = Object.fromEntries(SETTINGS.map(([key, schema]) => [key, schema.default]));
  const dataDir = resolve(given.dataDir ?? join(userDataDir(env), "errand"));
  // A container's limit counts, not the host's memory.
  const memoryMiB = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 2 ** 20;
  const browserSlots = Math.max(1, Math.min(availableParallelism() * 4, Math.floor(memoryMiB / 256)));
  const concurrency = given.concurrency ?? (given.taskMode === "tools" ? 256 : browserSlots);
  return {
    ...(defaults as Settings),
    wallClockSecs: DEFAULT_WALL_CLOCK_SECS,
    baseProfiles: join(dataDir, "profiles"),
    maxLiveContexts: Math.max(concurrency, Math.min(256, Math.floor(memoryMiB / 200))),
    ...given,
    ...(given.port !== undefined && { httpAddr: `127.0.0.1:${given.port}` }),
    dataDir,
    concurrency: given.singleContext ? 1 : concurrency,
  };
}

export function policyOf(settings: Settings): Policy {
  return {
    mode: settings.taskMode,
    allowShell: settings.policyAllowShell,
    allowFsWrite: settings.policyAllowFsWrite,
    allowUpload: settings.policyAllowUpload,
    domainAllowlist: settings.policyDomainAllowlist,
    privateHosts: settings.policyDomainAllowlist,
    allowPrivateNetwork: settings.policyAllowPrivateNetwork,
  };
}
