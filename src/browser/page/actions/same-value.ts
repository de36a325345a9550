/** What is known of the field, which decides how its text is read. */
export interface ValueContext {
  /** Its language writes one and a half as 1,5. */
  decimalComma?: boolean;
  /** It holds a number, so leading zeros mean nothing. */
  numeric?: boolean;
  /** It may show the whole of what was named in part, as "New York (JFK)" for "JFK". */
  completes?: boolean;
}

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MONTH_NAME = new RegExp(String.raw`\b(${MONTHS.join("|")})[a-z]*`);
/** A number, with a sign and a currency or unit around it. */
const AMOUNT = /^(-?) ?([\p{Sc}\p{L}]{0,4}) ?(-?) ?([\d.,][\d.,' ]*?) ?([\p{Sc}\p{L}%°²³]{0,12})$/u;
/** Dates, times, expiry dates and IP addresses: where one number ends is part of the meaning. */
const GROUPED =
  /^(\d{1,2}([/.-]\d{1,4}){2}\b|\d{4}[/.-]\d\d?([/.-]\d\d?\b|t|$)|\d\d? ?[/-] ?\d{1,4}$|\d\d?:\d\d|(\d+\.){3}\d+$)/;
/** Letters and digits with only the marks that masks put between them. */
const IDENTIFIER = /^(?=.*\d)[\p{L}\d ()+./:_-]+$/u;

function normalize(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\u200b-\u200f\u2066-\u2069]/g, "")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .replace(/\s+/g, " ")
    .trim();
}

const alphanumerics = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");

interface Amount {
  /** Each way to read it, without leading or trailing zeros: long numbers do not survive as floats. */
  readings: string[];
  /** It has a sign, decimals or a currency, and so is no identifier. */
  certain: boolean;
  unit: string;
}

function readNumber(digits: string, point: string): string | undefined {
  const [whole = "", fraction = "", ...more] = digits.split(point);
  const isGrouped = /^[1-9]\d{0,2}((\D)\d{2,3})*\D\d{3}$/.test(whole);
  if (more.length > 0 || !/^\d*$/.test(fraction) || !(isGrouped || /^\d*$/.test(whole))) return undefined;
  return `${whole.replace(/\D/g, "").replace(/^0+/, "")}.${fraction.replace(/0+$/, "")}`;
}

/** Only a number such as 1,500 can be read in two ways. `points` are the decimal marks to try for it. */
function readAmount(text: string, points: string[]): Amount | undefined {
  const [, signBefore, prefix = "", signAfter, digits = "", suffix = ""] = AMOUNT.exec(text) ?? [];
  if (!/\d/.test(digits)) return undefined;
  const read = (marks: string[]): string[] => marks.flatMap((point) => readNumber(digits, point) ?? []);
  const isMoney = /\p{Sc}/u.test(prefix + suffix);
  const all = [...new Set(read([".", ","]))];
  // Money has no third decimal.
  const numbers = all.length < 2 ? all : read(isMoney ? [digits.includes(".") ? "," : "."] : points);
  if (numbers.length === 0) return undefined;
  const sign = signBefore || signAfter ? "-" : "";
  const hasDecimals = all.length === 2 || !numbers[0]?.endsWith(".") || /[.,]\d\d?$/.test(digits);
  const certain = isMoney || hasDecimals || (sign !== "" && !prefix);
  return { readings: numbers.map((number) => sign + number), certain, unit: prefix + suffix };
}

/** Undefined if the two are not both amounts. */
function sameAmount(text: string, shown: string, { decimalComma, numeric }: ValueContext): boolean | undefined {
  const given = readAmount(text, decimalComma && !text.includes(",") ? [".", ","] : [decimalComma ? "," : "."]);
  const held = readAmount(shown, [decimalComma ? "," : "."]);
  if (!given || !held) return given?.certain && !/^\d{3}\.\d{4}$/.test(text) ? false : undefined;
  const equal = given.readings.some((reading) => held.readings.includes(reading));
  // A unit may be added or, if it is a sign, dropped. A letter that goes missing may be a multiplier, as in 5k.
  const sameUnit = given.unit === held.unit || !given.unit || (!held.unit && !/\p{L}/u.test(given.unit));
  if (given.certain || held.certain || numeric) return equal && sameUnit;
  // A postcode needs its leading zero.
  return equal && !given.unit && (!/^0\d\d/.test(text) || undefined) ? true : undefined;
}

function numbersIn(text: string): number[] {
  const plain = text
    .replace(MONTH_NAME, (_, name: string) => ` ${MONTHS.indexOf(name) + 1} `)
    .replace(/(\d+)(:[\d:]+) ?([ap])\.?m/, (_, hour, rest, half) => `${(hour % 12) + (half === "p" ? 12 : 0)}${rest}`);
  return (plain.match(/\d+/g) ?? []).map(Number);
}

function sameGroups(text: string, shown: string): boolean {
  if (/^\d+$/.test(shown)) return shown === alphanumerics(text) && !/(^|\D)\d(\D|$)/.test(text);
  const [given, held] = [numbersIn(text), numbersIn(shown)];
  // Seconds or a time of midnight may be added.
  while (held.length > given.length && held.at(-1) === 0) held.pop();
  // The page can have only one reading of a year-first date or a month's name, and may write it in its own order.
  const anyOrder = [text, shown].some((date) => MONTH_NAME.test(date)) || /^\d{4}/.test(text) !== /^\d{4}/.test(shown);
  if (anyOrder) for (const numbers of [given, held]) numbers.sort((a, b) => (a % 2000) - (b % 2000));
  const isSame = (number: number, at: number): boolean =>
    [number, number + 2000, number - 2000].includes(held[at] ?? -1);
  return given.length === held.length && given.every(isSame);
}

function sameIdentifier(text: string, shown: string): boolean {
  const [given, held] = [alphanumerics(text), alphanumerics(shown)];
  if (given === held) return true;
  if (!/^\d+$/.test(given)) return false;
  // A mask may have letters of its own, as in INV-0042.
  if (held.replace(/\D/g, "") === given) return true;
  // A telephone mask may add or drop the country code, and with it the leading zero.
  const adds = (full: string, national: string): boolean =>
    national.length >= 7 && new RegExp(`^\\d{1,3}${national.replace(/^0/, "0?")}$`).test(full);
  if (text.startsWith("+")) return !shown.startsWith("+") && /^\d+$/.test(held) && adds(given, held);
  return /^(\+|1\D)/.test(shown) && adds(held, given);
}

/** Whether a field that was given `text` and now shows `shown` holds the same value, at most formatted. */
export function isSameValue(givenText: string, shownText: string, context: ValueContext = {}): boolean {
  const [text, shown] = [normalize(givenText), normalize(shownText)];
  if (text === shown) return true;
  // An empty mask still shows its marks, its country code, or its zero.
  if (text === "") return /^(\+\d{1,3})?[^\p{L}1-9]*$/u.test(shown);
  if (shown === "") return false;
  const words = (value: string): string => ` ${value.replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
  if (context.completes && /\p{L}/u.test(text) && words(shown).includes(words(text))) return true;
  const isDate = GROUPED.test(text) || (MONTH_NAME.test(text) && /\b\d{4}$/.test(text) && numbersIn(text).length === 3);
  if (isDate && !readAmount(text, ["."])) return sameGroups(text, shown);
  const amount = sameAmount(text, shown, context);
  if (amount !== undefined) return amount;
  if (IDENTIFIER.test(text) && !/\d\.\d\d?(?![\d.-])/.test(text)) return sameIdentifier(text, shown);
  const spaced = (value: string): string => value.replace(/^https?:\/\/|^@|[_ ]+$|\/$/g, "").replace(/[ _-]+/g, " ");
  return spaced(text) === spaced(shown);
}
