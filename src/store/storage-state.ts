import { Type } from "@sinclair/typebox";
import { IndexedDatabase, type StorageState } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import { schemaMismatch } from "../core/schema.ts";
import { fromCookiesTxt, fromExtension } from "./cookie-exports.ts";

const Item = Type.Object({ name: Type.String(), value: Type.String() });

const Cookie = Type.Object({
  ...Item.properties,
  domain: Type.String({ minLength: 1 }),
  path: Type.Optional(Type.String()),
  expires: Type.Optional(Type.Number()),
  httpOnly: Type.Optional(Type.Boolean()),
  secure: Type.Optional(Type.Boolean()),
  sameSite: Type.Optional(Type.String()),
});

const Origin = Type.Object({
  origin: Type.String(),
  localStorage: Type.Optional(Type.Array(Item)),
  sessionStorage: Type.Optional(Type.Array(Item)),
  indexedDB: Type.Optional(Type.Array(IndexedDatabase)),
  opfs: Type.Optional(Type.Array(Type.Unknown())),
});

const State = Type.Object({
  cookies: Type.Array(Cookie),
  origins: Type.Optional(Type.Array(Origin)),
  credentials: Type.Optional(Type.Array(Type.Unknown())),
  omitted: Type.Optional(Type.Array(Type.String())),
});

const SAME_SITE = ["Strict", "Lax", "None"] as const;
const COOKIE_DEFAULTS = { path: "/", expires: -1, httpOnly: false, secure: false };

function readState(bytes: Uint8Array, refuse: (why: string) => never): unknown {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (!/^\s*[[{]/.test(text)) return { cookies: fromCookiesTxt(text, refuse) };
    const json = JSON.parse(text);
    return Array.isArray(json) ? { cookies: json.map(fromExtension) } : json;
  } catch (error) {
    if (error instanceof ErrandError) throw error;
    return refuse(error instanceof SyntaxError ? "it is not valid JSON." : "it is not UTF-8 text; save it as UTF-8.");
  }
}

/** Reads Playwright's storage state, a JSON array of cookies or cookies.txt. No message quotes the file's credentials. */
export function parseStorageState(bytes: Uint8Array, source: string): StorageState {
  const refuse = (why: string): never => {
    const forms = `a Playwright storage state ({"cookies": […], "origins": […]}), a JSON array of cookies or cookies.txt`;
    throw new ErrandError("invalid", `${source} is not ${forms}: ${why}`);
  };
  const json = readState(bytes, refuse);
  const mismatch = schemaMismatch(State, json);
  if (mismatch) refuse(mismatch);
  const { cookies, origins = [], credentials, omitted: known = [] } = json as typeof State.static;
  const omitted = [
    ...known,
    ...(credentials?.length ? ["The profile's passkeys are not used."] : []),
    ...origins.filter(({ opfs }) => opfs?.length).map(({ origin }) => `The files (OPFS) of ${origin} are not used.`),
  ];
  return {
    ...(omitted.length > 0 && { omitted }),
    cookies: cookies.map(({ sameSite = "Lax", ...cookie }, index) => ({
      ...COOKIE_DEFAULTS,
      ...cookie,
      sameSite:
        SAME_SITE.find((known) => known.toLowerCase() === sameSite.toLowerCase()) ??
        refuse(`cookies.${index}.sameSite is not Strict, Lax or None.`),
    })),
    origins: origins.map(({ origin, localStorage = [], indexedDB, sessionStorage }, index) => {
      const url = URL.parse(origin);
      if (url && /^https?:$/.test(url.protocol))
        return {
          origin: url.origin,
          localStorage,
          ...(indexedDB && { indexedDB }),
          ...(sessionStorage && { sessionStorage }),
        };
      return refuse(`origins.${index}.origin is not an http:// or https:// origin.`);
    }),
  };
}
