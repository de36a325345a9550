import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { ErrandError, messageOf } from "../core/error.ts";
import { isObject } from "../core/json.ts";
import { REMOTE_TYPES, type RemoteType } from "../core/remote.ts";
import { parseToml } from "../core/toml.ts";
import type { Environment } from "../read-settings.ts";

interface ServerBase {
  name: string;
  enabled: boolean;
  timeoutMs: number;
}

export interface StdioServer extends ServerBase {
  type: "stdio";
  command: string;
  args: string[];
  cwd?: string;
  env: Record<string, string>;
}

export interface WebServer extends ServerBase {
  type: Exclude<RemoteType, "stdio">;
  url: URL;
  /** For the origin of `url` alone. */
  headers: Headers;
}

export type ServerConfig = StdioServer | WebServer;

type Table = Record<string, unknown>;

export const DEFAULT_TIMEOUT_SECS = 60;

const isText = (value: unknown): boolean => typeof value === "string";
const isScalar = (value: unknown): boolean => typeof value !== "object";
const isSeconds = (value: unknown): boolean => typeof value === "number" && value > 0 && value <= 86_400;
const isFlatTable = (value: unknown): boolean => isObject(value) && Object.values(value).every(isScalar);

const FIELDS = new Map<string, [fits: (value: unknown) => boolean, accepted: string]>([
  ["name", [isText, "a string"]],
  ["description", [isText, "a string"]],
  ["server_type", [(value) => REMOTE_TYPES.some((type) => type === lower(value)), `one of ${REMOTE_TYPES.join(", ")}`]],
  ["enabled", [(value) => typeof value === "boolean", "true or false, without quotes"]],
  ["command", [isText, "a string"]],
  ["args", [(value) => Array.isArray(value) && value.every(isScalar), "a list of strings"]],
  ["work_dir", [isText, "a string"]],
  ["url", [isText, "a string"]],
  ["headers", [isFlatTable, "a table of strings"]],
  ["timeout", [isSeconds, "a number of seconds up to 86400, without quotes"]],
  ["env", [isFlatTable, "a table of strings"]],
]);

function lower(value: unknown): string {
  return String(value).toLowerCase();
}

function strings(table: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(table ?? {}).map(([key, value]) => [key, String(value)]));
}

/** The file that the settings name, or else the first that exists of Errand's own and NevoFlux's. */
export async function readServers(
  named: string | undefined,
  env: Environment,
): Promise<{ file?: string; servers: ServerConfig[] }> {
  const home = env.HOME || homedir();
  const [own, nevoflux] = ["errand", "nevoflux"].map((app) => join(home, ".config", app, "mcp-servers.toml"));
  const file = named ? resolve(named) : [own, nevoflux].find((path) => path && existsSync(path));
  if (!file) return { servers: [] };
  const isNevoflux = !named && file === nevoflux;
  const place = (path: string): string =>
    resolve(
      dirname(file),
      path.replace(/^~(?=\/|$)/, () => home),
    );

  const servers: ServerConfig[] = [];
  for (const [index, written] of (await readEntries(file, isNevoflux)).entries()) {
    // NevoFlux's other servers could give a shell to a model that reads hostile pages.
    if (isNevoflux && lower(written.server_type) !== "a2a") continue;
    const entry = Object.fromEntries(Object.entries(written).filter(([key]) => !isNevoflux || FIELDS.has(key)));
    try {
      const server = toServer(entry, place);
      if (servers.some(({ name }) => name === server.name)) throw new Error("an earlier entry has the same name");
      servers.push(server);
    } catch (error) {
      const name = isText(entry.name) ? ` (${JSON.stringify(entry.name)})` : "";
      throw new ErrandError("invalid", `${file}, entry ${index + 1}${name}: ${messageOf(error)}.`);
    }
  }
  return { file, servers };
}

async function readEntries(file: string, isNevoflux: boolean): Promise<Table[]> {
  const refuse = (problem: string): never => {
    throw new ErrandError("invalid", `${file} ${problem}`);
  };
  const text = await Bun.file(file)
    .text()
    .catch((error) => refuse(`cannot be read (${error.code ?? messageOf(error)}). Check ERRAND_MCP_SERVERS.`));
  const tables = parseToml(text, (line, problem) => refuse(`is not valid TOML at line ${line}: ${problem}`));
  const { servers = [], ...others } = tables as Table;
  const [stray] = isNevoflux ? [] : Object.keys(others);
  if (stray) refuse(`has ${JSON.stringify(stray)} outside any entry. Start each entry with [[servers]].`);
  if (Array.isArray(servers) && servers.every(isObject)) return servers;
  return refuse("must start each entry with [[servers]], in double brackets.");
}

function toServer(entry: Table, place: (path: string) => string): ServerConfig {
  for (const [key, value] of Object.entries(entry)) {
    const field = FIELDS.get(key);
    if (!field) throw new Error(`${JSON.stringify(key)} is not one of ${[...FIELDS.keys()].join(", ")}`);
    if (!field[0](value)) throw new Error(`${key} takes ${field[1]}`);
    if (key !== "description" && JSON.stringify(value).includes("\uFFFD")) {
      throw new Error(`${key} has a character that is not UTF-8; save the file as UTF-8`);
    }
  }
  const text = (key: string): string => String(entry[key] ?? "").trim();
  const type = lower(entry.server_type ?? "stdio") as RemoteType;
  const env = strings(entry.env);
  const base = {
    name: text("name"),
    enabled: entry.enabled !== false,
    timeoutMs: Number(entry.timeout ?? DEFAULT_TIMEOUT_SECS) * 1000,
  };
  if (!base.name) throw new Error("it needs a name");
  if (type !== "stdio") {
    const token = type === "a2a" ? env.A2A_BEARER_TOKEN : undefined;
    return { ...base, type, ...remoteAddress(text("url"), token, strings(entry.headers)) };
  }
  if (!text("command")) throw new Error("it needs a command, or a url with a server_type of http, sse or a2a");
  return {
    ...base,
    type,
    command: text("command").startsWith("~/") ? place(text("command")) : text("command"),
    args: ((entry.args ?? []) as unknown[]).map(String),
    cwd: text("work_dir") ? place(text("work_dir")) : undefined,
    env,
  };
}

/** Checks an address and its credentials. No message repeats a value, since any of them may be a secret. */
export function remoteAddress(
  address: string,
  token: string | undefined,
  given: Record<string, string> = {},
): Pick<WebServer, "url" | "headers"> {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new ErrandError("invalid", "the url must start with http:// or https://");
  }
  if (url.username || url.password) throw new ErrandError("invalid", "the url must not hold a user name or password");
  const headers = new Headers();
  const bearer = token?.trim() ? { Authorization: `Bearer ${token.trim()}` } : {};
  for (const [name, value] of Object.entries({ ...given, ...bearer })) {
    try {
      headers.set(name, value);
    } catch {
      throw new ErrandError("invalid", `the header ${JSON.stringify(name)} has a character that HTTP does not allow`);
    }
  }
  return { url, headers };
}
