import { posix } from "node:path";
import { parseCellRef, parseRange } from "hucre";
import { formatterOf } from "./cell-text.ts";
import { Sheet } from "./sheet.ts";
import { type Attributes, elementsOf, readXml } from "./xml.ts";

/** The formats that a file names only by number (ECMA-376, 18.8.30), as far as they change how a cell is read. */
const BUILT_IN_FORMATS: [format: string, ids: number[]][] = [
  ["0.00", [2, 4, 7, 8, 39, 40, 43, 44]],
  ["0%", [9]],
  ["0.00%", [10]],
  ["y-m-d", [14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58]],
  ["h:mm:ss", [18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56]],
  ["y-m-d h:mm", [22]],
  ["[h]:mm:ss", [46]],
];

interface Workbook {
  strings: string[];
  /** By the index of a cell's style. */
  formatters: ((value: number) => string)[];
  /** The program that wrote it calculates nothing, and stores 0 for each formula. */
  isUncalculated: boolean;
}

const isTrue = (flag: string | undefined): boolean => flag === "1" || flag === "true";
const unescaped = (text: string): string =>
  text.replace(/_x([\da-f]{4})_/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));

/** Calls `found` at the end of each element with this tag, with its value and its formula. */
function readValues(
  xml: Uint8Array | undefined,
  element: string,
  found: (value: string | undefined, formula: string | undefined) => void,
  open?: (tag: string, attributes: Attributes) => void,
): void {
  let value: string | undefined;
  let formula: string | undefined;
  let [inside, isPronunciation] = ["", false];
  readXml(xml, {
    open(tag, attributes) {
      inside = tag;
      if (tag === element) value = formula = undefined;
      else if (tag === "v") value = "";
      else if (tag === "f") formula = "";
      else if (tag === "rPh") isPronunciation = true;
      open?.(tag, attributes);
    },
    text(text) {
      if (inside === "f") formula += text;
      else if (inside === "v" || (inside === "t" && !isPronunciation)) value = (value ?? "") + text;
    },
    close(tag) {
      inside = "";
      if (tag === "rPh") isPronunciation = false;
      else if (tag === element) found(value, formula);
    },
  });
}

function readFormatters(xml: Uint8Array | undefined, is1904: boolean): Workbook["formatters"] {
  const formats = new Map(BUILT_IN_FORMATS.flatMap(([format, ids]) => ids.map((id) => [String(id), format])));
  const formatters: Workbook["formatters"] = [];
  let list = "";
  readXml(xml, {
    open(tag, { numFmtId = "", formatCode = "" }) {
      if (/^(numFmts|cellXfs|cellStyleXfs|dxfs)$/.test(tag)) list = tag;
      if (tag === "numFmt" && list === "numFmts") formats.set(numFmtId, formatCode);
      if (tag === "xf" && list === "cellXfs") formatters.push(formatterOf(formats.get(numFmtId) ?? "", is1904));
    },
  });
  return formatters;
}

function readSheet(
  xml: Uint8Array | undefined,
  sheet: Sheet,
  { strings, formatters, isUncalculated }: Workbook,
): Sheet {
  const general = formatterOf("", false);
  let [row, column] = [0, -1];
  let cell: Attributes = {};
  const textOf = (value: string): string => {
    if (cell.t === "s") return strings[Number.parseInt(value, 10)] ?? "";
    if (cell.t === "b") return isTrue(value) ? "TRUE" : "FALSE";
    if (cell.t === "d") return value.replace(/T00:00:00.*|(\.\d+)?Z?$/, "").replace("T", " ");
    const isNumber = (cell.t ?? "n") === "n" && value !== "" && Number.isFinite(Number(value));
    return isNumber ? (formatters[Number(cell.s ?? 0)] ?? general)(Number(value)) : unescaped(value);
  };
  const found = (value: string | undefined, formula: string | undefined): void => {
    const hasResult =
      value !== undefined && (value !== "" || cell.t === "str") && !(isUncalculated && /^0?$/.test(value));
    const isMissing = formula !== undefined && !hasResult;
    if (isMissing) sheet.uncalculatedRow ??= row;
    sheet.set(row, column, isMissing ? `=${formula}` : textOf(value ?? ""));
  };
  readValues(xml, "c", found, (tag, attributes) => {
    if (tag === "row") [row, column] = [Number(attributes.r ?? row + 1), -1];
    else if (tag === "c") [cell, column] = [attributes, attributes.r ? parseCellRef(attributes.r).col : column + 1];
    else if (tag === "mergeCell") {
      const { startRow, endRow, startCol } = parseRange(attributes.ref ?? "");
      sheet.merge(startRow + 1, endRow + 1, startCol);
    }
  });
  return sheet.finish();
}

export function parseXlsx(part: (path: string) => Uint8Array | undefined): Sheet[] {
  const book = elementsOf(part("xl/workbook.xml"));
  const links = elementsOf(part("xl/_rels/workbook.xml.rels"))("Relationship");
  const linked = (matches: (link: Attributes) => unknown): Uint8Array | undefined =>
    part(posix.resolve("/xl", links.find(matches)?.Target ?? "").slice(1));
  const workbook: Workbook = {
    strings: [],
    formatters: readFormatters(
      linked(({ Type }) => Type?.endsWith("/styles")),
      isTrue(book("workbookPr")[0]?.date1904),
    ),
    isUncalculated: isTrue(book("calcPr")[0]?.fullCalcOnLoad),
  };
  const strings = linked(({ Type }) => Type?.endsWith("/sharedStrings"));
  readValues(strings, "si", (text = "") => workbook.strings.push(unescaped(text)));
  const total = { cells: 0, characters: 0 };
  return book("sheet").map(({ name = "", state = "visible", ...rest }) => {
    const id = Object.entries(rest).find(([key]) => key.endsWith(":id"))?.[1];
    const xml = linked(({ Id }) => Id === id);
    if (!xml) throw new Error(`the sheet ${JSON.stringify(name)} is missing`);
    return readSheet(xml, new Sheet(name, state !== "visible", total), workbook);
  });
}
