import { type Static, Type } from "@sinclair/typebox";
import { ErrandError } from "./error.ts";
import { oneOf, schemaMismatch } from "./schema.ts";

export const VIEWPORT_SIDES = { minimum: 200, maximum: 4096 };

const closed = { additionalProperties: false };

/** How a context's pages see their visitor. Requests spell it as it is stored. */
export const BrowserOptionsSchema = Type.Partial(
  Type.Object({
    locale: Type.String({ description: "A language tag, such as de-DE", maxLength: 64 }),
    timezone: Type.String({ description: "An IANA time zone, such as Europe/Berlin", maxLength: 64 }),
    viewport: Type.Object({ width: Type.Integer(VIEWPORT_SIDES), height: Type.Integer(VIEWPORT_SIDES) }, closed),
    user_agent: Type.String({ pattern: "^[ -~]{1,512}$" }),
    color_scheme: oneOf(["light", "dark"]),
    geolocation: Type.Object(
      {
        latitude: Type.Number({ minimum: -90, maximum: 90 }),
        longitude: Type.Number({ minimum: -180, maximum: 180 }),
      },
      closed,
    ),
    proxy: Type.String({ description: "The name of one of the operator's proxies", minLength: 1, maxLength: 64 }),
  }),
  { ...closed, description: "Fixed once the context has used the browser" },
);

export type BrowserOptions = Static<typeof BrowserOptionsSchema>;

/** It also takes POSIX's spelling, `de_DE.UTF-8`. */
export function canonicalLocale(text: string): string | undefined {
  const tag = text.replace(/\.[\w-]+$/, "").replaceAll("_", "-");
  // The grammar allows any word as a language, so `german` would pass it.
  return /^[a-z]{2,3}(-|$)/i.test(tag) ? unlessRangeError(() => Intl.getCanonicalLocales(tag)[0]) : undefined;
}

export function canonicalTimezone(text: string): string | undefined {
  if (!/^[a-z]/i.test(text)) return undefined;
  return unlessRangeError(() => new Intl.DateTimeFormat("en", { timeZone: text }).resolvedOptions().timeZone);
}

function unlessRangeError<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}

export function parseViewport(text: string): BrowserOptions["viewport"] {
  const [, width, height] = /^(\d+) ?[x×] ?(\d+)$/i.exec(text) ?? [];
  const viewport = { width: Number(width), height: Number(height) };
  return width && !schemaMismatch(BrowserOptionsSchema, { viewport }) ? viewport : undefined;
}

/** Checks what a request gave as `field`, and spells it one way. With no option in it, it is undefined. */
export function parseBrowserOptions(given: unknown, field: string): BrowserOptions | undefined {
  const refuse = (why: string): never => {
    throw new ErrandError("invalid", `${field} is not valid. ${why}`, { field });
  };
  if (given === undefined || given === null) return undefined;
  const mismatch = schemaMismatch(BrowserOptionsSchema, given);
  if (mismatch) refuse(mismatch);
  const options = { ...(given as BrowserOptions) };
  if (options.locale !== undefined)
    options.locale = canonicalLocale(options.locale) ?? refuse("locale must be a language tag, such as de-DE.");
  if (options.timezone !== undefined)
    options.timezone = canonicalTimezone(options.timezone) ?? refuse("timezone must be a zone such as Europe/Berlin.");
  return Object.keys(options).length > 0 ? options : undefined;
}
