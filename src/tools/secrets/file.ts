import { Secret, TOTP, URI } from "otpauth";
import { ErrandError, messageOf } from "../../core/error.ts";
import { parseToml } from "../../core/toml.ts";
import { type DomainRule, parseDomain } from "./domains.ts";

export interface SecretEntry {
  name: string;
  domains: string[];
  rules: DomainRule[];
  value?: string;
  totp?: TOTP;
  httpUser?: string;
  /** Everyone, unless given. */
  callers?: string[];
}

const KEYS = ["value", "totp", "domains", "http_user", "callers"];
// A shorter value would be masked all over every page.
const SHORTEST = 3;
const LONGEST = 4096;

/** No message here quotes the file, since any line of it may hold a value. */
export async function readEntries(path: string): Promise<SecretEntry[]> {
  const refuse = (problem: string): never => {
    throw new ErrandError("invalid", `The secrets file ${path} ${problem}.`);
  };
  const text = await Bun.file(path)
    .text()
    .catch((error) => refuse(`cannot be read: ${messageOf(error)}`));
  if (/[\0\uFFFD]/.test(text)) refuse("is not UTF-8; save it as UTF-8");
  const form = `Write [NAME], then value = '…' and domains = ["…"], with plain quotes and spaces`;
  const tables = parseToml(text, (line) => refuse(`is not valid TOML from line ${line}. ${form}`));
  return Object.entries(tables).map(([name, table]) =>
    entryOf(name, table, (problem) => refuse(`has a mistake in [${name}]: ${problem}`)),
  );
}

function entryOf(name: string, table: unknown, refuse: (problem: string) => never): SecretEntry {
  if (!/^[\w-]{1,64}$/.test(name)) refuse("a name takes only letters, digits, _ and -");
  if (typeof table !== "object" || table === null || Array.isArray(table)) refuse("it must be a table");
  const fields = Object.fromEntries(Object.entries(table).map(([key, value]) => [key.toLowerCase(), value]));
  const unknown = Object.keys(fields).find((key) => !KEYS.includes(key));
  if (unknown) refuse(`${unknown} is not one of ${KEYS.join(", ")}`);

  const { value, totp, http_user: httpUser } = fields;
  if (value === undefined && totp === undefined) refuse("it needs a value, a totp key, or both");
  if (value !== undefined && (typeof value !== "string" || value.trim().length < SHORTEST || value.length > LONGEST)) {
    refuse(`value must be ${SHORTEST} to ${LONGEST} characters, in quotes`);
  }
  const domains: string[] = [fields.domains ?? []].flat().map(String);
  if (domains.length === 0) refuse("it needs domains, the sites where it may be typed");
  const rules = domains.map(
    (domain) => parseDomain(domain) ?? refuse(`${JSON.stringify(domain)} is not a host, *.host or origin with no path`),
  );
  const generator =
    totp === undefined ? undefined : (totpOf(totp) ?? refuse("totp must be a base32 key or an otpauth://totp/ link"));
  if (httpUser !== undefined && (typeof httpUser !== "string" || httpUser.includes(":") || value === undefined)) {
    refuse("http_user must be a name in quotes with no colon, and needs a value as its password");
  }
  const callers = fields.callers === undefined ? undefined : [fields.callers].flat();
  if (callers?.length === 0 || callers?.some((caller) => typeof caller !== "string")) {
    refuse("callers must list callers' names, in quotes; leave it out to allow every caller");
  }
  return { name, domains, rules, value, totp: generator, httpUser, callers };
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
