import { serialToDate } from "hucre";
import { format as formatValue, isDateFormat } from "numfmt";

/** Excel keeps 15 digits, and what follows them is noise of binary fractions. */
export const DIGITS = 15;
const DAY_SECONDS = 86_400;
const CURRENCY = new RegExp(
  String.raw`[A-Z]{0,2}\p{Sc}|(?<!\p{L})(${Intl.supportedValuesOf("currency").join("|")}|kr\.?|zł|Kč|Ft)(?![\p{L}-])`,
  "gu",
);
/** A quantity in any locale, a fraction, the dash that accountants write for zero, or a cell too narrow to show it. */
const QUANTITY =
  /^[-−+(]? *(([1-9]\d*([.,'’\u00a0\u202f]\d{3}|,\d\d(?=,))*|0)?([.,]\d*)?((?<=\d)E[-+]\d+)?|(\d+ +)?\d+\/\d+|-[ ?\d]*|#+) *[-)%]{0,2}$/u;

const IN_FULL = new Intl.NumberFormat("en", { useGrouping: false, maximumSignificantDigits: DIGITS });
const withoutExponent = (value: number): string =>
  String(value).includes("e-") ? IN_FULL.format(value) : String(value);

/**
 * A code or a number with words reads as it is shown. A quantity keeps the digits that its format rounds away, and
 * loses its currency and thousands separators.
 */
export function numberText(value: number, shown: string): string {
  if (!shown && Number.isSafeInteger(value)) return String(value);
  const bare = shown.replace(CURRENCY, "").trim().replace(/\s%/, "%");
  if (!QUANTITY.test(bare)) return shown;
  const percent = bare.includes("%") ? "%" : "";
  const scaled = percent ? value * 100 : value;
  const exact = Number.isSafeInteger(scaled) ? scaled : Number(scaled.toPrecision(DIGITS));
  const fixed = exact.toFixed(Math.min(DIGITS, /[.,](\d+)\D*$/.exec(bare)?.[1]?.length ?? 0));
  const keepsZeros = Number(fixed) === exact && fixed.replace(/\D/g, "") === bare.replace(/\D/g, "");
  return `${bare.startsWith("+") ? "+" : ""}${keepsZeros ? fixed : withoutExponent(exact)}${percent}`;
}

/** Hours, minutes and seconds. Rounding never carries a time over into the next day. */
export function timeText(seconds: number): string {
  const length = Math.round(Math.abs(seconds) * 1000) / 1000;
  const whole = length < DAY_SECONDS ? Math.min(Math.round(length), DAY_SECONDS - 1) : Math.round(length);
  const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  return (seconds < 0 ? "-" : "") + parts.map((part) => String(part).padStart(2, "0")).join(":");
}

/** ISO 8601, since 01/02/2024 is two different days. */
export function dateText(date: Date, shows: { day: boolean; time: boolean }): string {
  if (Number.isNaN(date.getTime())) return "#NUM!";
  const [day = ""] = date.toISOString().split("T");
  const time = timeText((date.getTime() - Date.parse(day)) / 1000);
  if (!shows.day) return time;
  return shows.time && time !== "00:00:00" ? `${day} ${time}` : day;
}

/** How to read the numbers of cells that have this Excel format. */
export function formatterOf(format: string, is1904: boolean): (value: number) => string {
  const codes = format.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi, "");
  if (/\[[hms]+\]/i.test(codes)) return (value) => timeText(value * DAY_SECONDS).replace(/^0(?=\d)/, "");
  if (isDateFormat(format)) {
    const shows = { day: /[dy]|mmm/i.test(codes), time: /[hs]/i.test(codes) };
    return (value) => dateText(serialToDate(value, is1904), shows);
  }
  if (/^(general|@|)$/i.test(format)) return (value) => numberText(value, "");
  return (value) => numberText(value, formatValue(format, value, { throws: false }));
}
