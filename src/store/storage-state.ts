import { Type } from "@sinclair/typebox";
import type { StorageState } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import { schemaMismatch } from "../core/schema.ts";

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

const State = Type.Object({
  cookies: Type.Array(Cookie),
  origins: Type.Optional(Type.Array(Type.Object({ origin: Type.String(), localStorage: Type.Array(Item) }))),
});

const SAME_SITE = ["Strict", "Lax", "None"] as const;
const COOKIE_DEFAULTS = { path: "/", expires: -1, httpOnly: false, secure: false };

/** Reads Playwright's storage-state JSON. No message quotes the file, which is full of credentials. */
export function parseStorageState(bytes: Uint8Array, source: string): StorageState {
  const refuse = (why: string): never => {
    throw new ErrandError(
      "invalid",
      `${source} is not a Playwright storage state, {"cookies": […], "origins": […]}: ${why}`,
    );
  };
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    refuse(error instanceof SyntaxError ? "it is not valid JSON." : "it is not UTF-8 text; save it as UTF-8.");
  }
  const mismatch = schemaMismatch(State, json);
  if (mismatch) refuse(mismatch);
  const { cookies, origins = [] } = json as typeof State.static;
  return {
    cookies: cookies.map(({ sameSite = "Lax", ...cookie }, index) => ({
      ...COOKIE_DEFAULTS,
      ...cookie,
      sameSite:
        SAME_SITE.find((known) => known.toLowerCase() === sameSite.toLowerCase()) ??
        refuse(`cookies.${index}.sameSite is not Strict, Lax or None.`),
    })),
    origins: origins.map(({ origin, localStorage }, index) => {
      const url = URL.parse(origin);
      if (url && /^https?:$/.test(url.protocol)) return { origin: url.origin, localStorage };
      return refuse(`origins.${index}.origin is not an http:// or https:// origin.`);
    }),
  };
}
