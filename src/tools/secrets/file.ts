import { dirname, resolve } from "node:path";
import { Secret, TOTP, URI } from "otpauth";
import { ErrandError, messageOf } from "../../core/error.ts";
import { parseToml } from "../../core/toml.ts";
import type { SecretCommand } from "./command.ts";
import { type DomainRule, parseDomain } from "./domains.ts";

export interface SecretEntry {
  name: string;
  domains: string[];
  rules: DomainRule[];
  value?: string;
  /** Gives the value, each time that it is needed. */
  command?: SecretCommand;
  totp?: TOTP;
  httpUser?: string;
  /** Everyone, unless given. */
  callers?: string[];
}

const KEYS = ["value", "command", "timeout_secs", "totp", "domains", "http_user", "callers"];
// A shorter value would be masked all over every page.
const SHORTEST = 3;
const LONGEST = 4096;
const COMMAND_TIMEOUT_SECS = 60;

export const VALUE_RULE = `${SHORTEST} to ${LONGEST} characters`;

export function isValue(value: unknown): value is string {
  return typeof value === "string" && value.trim().length >= SHORTEST && value.length <= LONGEST;
}

export function readSecretsFile(path: string): Promise<string> {
  return Bun.file(path)
    .text()
    .catch((error) => {
      throw new ErrandError("invalid", `The secrets file ${path} cannot be read: ${messageOf(error)}.`);
    });
}

/** No message here quotes the file, since any line of it may hold a value. */
export function parseSecretsFile(path: string, text: string): SecretEntry[] {
  const refuse = (problem: string): never => {
    throw new ErrandError("invalid", `The secrets file ${path} ${problem}.`);
  };
  if (/[\0\uFFFD]/.test(text)) refuse("is not UTF-8; save it as UTF-8");
  const form = `Write [NAME], then value = '…' and domains = ["…"], with plain quotes and spaces`;
  const tables = parseToml(text, (line) => refuse(`is not valid TOML from line ${line}. ${form}`));
  return Object.entries(tables).map(([name, table]) =>
    entryOf(name, table, (problem) => refuse(`has a mistake in [${name}]: ${problem}`), dirname(resolve(path))),
  );
}

/** Only the operator's entries have a `folder`, in which their commands run. */
export function entryOf(
  name: string,
  table: unknown,
  refuse: (problem: string) => never,
  folder?: string,
): SecretEntry {
  if (!/^[\w-]{1,64}$/.test(name)) refuse("a name takes only letters, digits, _ and -");
  if (typeof table !== "object" || table === null || Array.isArray(table)) refuse("it must be a table");
  const fields = Object.fromEntries(Object.entries(table).map(([key, value]) => [key.toLowerCase(), value]));
  const unknown = Object.keys(fields).find((key) => !KEYS.includes(key));
  if (unknown) refuse(`${unknown} is not one of ${KEYS.join(", ")}`);

  const { value, totp, http_user: httpUser } = fields;
  const command = commandOf(fields, folder, refuse);
  if (command && value !== undefined) refuse("it takes a value or a command, not both");
  if ((value ?? command ?? totp) === undefined) refuse("it needs a value, a totp key, or both");
  if (value !== undefined && !isValue(value)) refuse(`value must be ${VALUE_RULE}, in quotes`);
  const domains: string[] = [fields.domains ?? []].flat().map(String);
  if (domains.length === 0) refuse("it needs domains, the sites where it may be typed");
  const rules = domains.map(
    (domain) => parseDomain(domain) ?? refuse(`${JSON.stringify(domain)} is not a host, *.host or origin with no path`),
  );
  const generator =
    totp === undefined ? undefined : (totpOf(totp) ?? refuse("totp must be a base32 key or an otpauth://totp/ link"));
  if (httpUser !== undefined && (typeof httpUser !== "string" || httpUser.includes(":") || !(value ?? command))) {
    refuse("http_user must be a name in quotes with no colon, and needs a value as its password");
  }
  const callers = fields.callers === undefined ? undefined : [fields.callers].flat();
  if (callers?.length === 0 || callers?.some((caller) => typeof caller !== "string")) {
    refuse("callers must list callers' names, in quotes; leave it out to allow every caller");
  }
  return { name, domains, rules, value, command, totp: generator, httpUser, callers };
}

function commandOf(
  { command: argv, timeout_secs: timeoutSecs = COMMAND_TIMEOUT_SECS }: Record<string, unknown>,
  cwd: string | undefined,
  refuse: (problem: string) => never,
): SecretCommand | undefined {
  if (argv === undefined) return undefined;
  if (cwd === undefined) refuse("only the operator's secrets can have a command");
  if (!Array.isArray(argv) || !argv[0] || argv.some((word) => typeof word !== "string"))
    refuse('command must list the program and its arguments, such as ["op", "read", "…"]; there is no shell');
  if (typeof timeoutSecs !== "number" || !(timeoutSecs > 0 && timeoutSecs <= 3600))
    refuse("timeout_secs must be a number of seconds, up to 3600");
  return { argv, cwd, timeoutSecs };
}

function totpOf(key: unknown): TOTP | undefined {
  if (typeof key !== "string") return undefined;
  try {
    const otp = /^otpauth:/i.test(key)
      ? URI.parse(key)
      : new TOTP({ secret: Secret.fromBase32(key.replace(/[\s-]/g, "")) });
    return otp instanceof TOTP && otp.secret.bytes.length >= 5 ? otp : undefined;
  } catch {
    return undefined;
  }
}
