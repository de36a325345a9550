import { CREDENTIAL_NAME } from "../../core/credentials.ts";

const MASK = "***";
const BEARER_OR_JWT = /(?<=\bBearer )[\w.~+/=-]{8,}|\beyJ[\w-]{8,2000}\.[\w-]+\.[\w-]*/g;
/** `name=value` as in a form or an address, and `"name": "value"` as in a piece of JSON. */
const NAMED_VALUE = /(?<![\w%.[\]-])([\w%.[\]-]+)(=|": ?")((?<==)[^\s&#"']+|[^"\n]*)/g;

const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

export function isCredential(name: string): boolean {
  return CREDENTIAL_NAME.test(name) || /cookie|session[-_]?(id|key)|private[-_]?key|(^|[-_])(auth|jwt)$/i.test(name);
}

function hideInText(text: string): string {
  return text
    .replace(BEARER_OR_JWT, MASK)
    .replace(NAMED_VALUE, (_, name, sign, value) => name + sign + (isCredential(name) ? MASK : hideInQuery(value)));
}

/** A value may be an address with credentials of its own. */
function hideInQuery(value: string): string {
  return value.replace(/(?<=[?&])([\w%.-]+)=[^\s&#]+/g, (all, name) => (isCredential(name) ? `${name}=${MASK}` : all));
}

/** Masks what `mask` knows, and the values that are credentials by their name or their form, in JSON or any other text. */
export function hideCredentials(text: string, mask: (text: string) => string): string {
  const hideInJson = (key: string, value: unknown, context?: { source: string }): unknown => {
    if (value && isCredential(key)) return MASK;
    // A long id would be rounded.
    if (typeof value === "number" && context) return rawJSON(context.source);
    return typeof value === "string" ? hideInText(mask(value)) : value;
  };
  try {
    return mask(JSON.stringify(JSON.parse(text, hideInJson)));
  } catch {
    return hideInText(mask(text));
  }
}
