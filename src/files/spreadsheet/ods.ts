import { dateText, numberText, timeText } from "./cell-text.ts";
import { Sheet } from "./sheet.ts";
import { type Attributes, readXml } from "./xml.ts";

const CELL = /^(covered-)?table-cell$/;
/** Comments and drawings stand inside a cell, and have paragraphs of their own. */
const NOT_CELL_TEXT = /^(annotation|frame|custom-shape)$/;
const MAX_SPACES = 1000;

/** An ODS file stores each cell's value, and the text that it shows. */
function cellText(cell: Attributes, shown: string): string {
  const { "office:value": number, "office:date-value": date, "office:time-value": time } = cell;
  if (cell["calcext:value-type"] === "error") return shown;
  if (cell["office:boolean-value"]) return cell["office:boolean-value"].toUpperCase();
  if (date) return dateText(new Date(date.replace(/(T[\d:.]+).*/, "$1Z")), { day: true, time: /:|^$/.test(shown) });
  if (time) return timeText(Temporal.Duration.from(time).total("seconds"));
  if (number) return numberText(Number(number), shown || (cell["office:value-type"] === "percentage" ? "%" : ""));
  return shown || (cell["office:string-value"] ?? "");
}

export function parseOds(content: Uint8Array | undefined): Sheet[] {
  const sheets: Sheet[] = [];
  const total = { cells: 0, characters: 0 };
  const hiddenStyles = new Set<string | undefined>();
  let style: string | undefined;
  let [row, rowRepeats, column] = [1, 1, 0];
  let cell: Attributes = {};
  let texts: [column: number, repeats: number, text: string][] = [];
  let [shown, isInParagraph, asideDepth] = ["", false, 0];

  function endCell(sheet: Sheet): void {
    const repeats = Number(cell["table:number-columns-repeated"] ?? 1);
    const formula = !shown && !cell["office:value-type"] && cell["table:formula"];
    // A formula whose result is empty text still has a paragraph.
    if (formula) sheet.uncalculatedRow ??= row;
    const text = formula ? formula.replace(/^\w+:/, "") : cellText(cell, shown.trim());
    if (text) texts.push([column, repeats, text]);
    sheet.merge(row, row + Number(cell["table:number-rows-spanned"] ?? 1) - 1, column);
    column += repeats;
  }

  function endRow(sheet: Sheet): void {
    for (let copy = 0; copy < rowRepeats && texts.length > 0; copy++) {
      for (const [first, repeats, text] of texts) {
        for (let at = first; at < first + repeats; at++) sheet.set(row + copy, at, text);
      }
    }
    [row, column, texts] = [row + rowRepeats, 0, []];
  }

  readXml(content, {
    open(tag, attributes) {
      if (asideDepth > 0 || NOT_CELL_TEXT.test(tag)) asideDepth++;
      else if (CELL.test(tag)) [cell, shown] = [attributes, ""];
      else if (tag === "p") [shown, isInParagraph] = [`${shown}\n`, true];
      else if (tag === "s") shown += " ".repeat(Math.min(MAX_SPACES, Number(attributes["text:c"] ?? 1)));
      else if (tag === "tab" || tag === "line-break") shown += tag === "tab" ? "\t" : "\n";
      else if (tag === "table-row") rowRepeats = Number(attributes["table:number-rows-repeated"] ?? 1);
      else if (tag === "style") style = attributes["style:name"];
      else if (tag === "table-properties" && attributes["table:display"] === "false") hiddenStyles.add(style);
      else if (tag === "table") {
        sheets.push(new Sheet(attributes["table:name"] ?? "", hiddenStyles.has(attributes["table:style-name"]), total));
        row = 1;
      }
    },
    text(text) {
      if (isInParagraph && asideDepth === 0) shown += text;
    },
    close(tag) {
      if (asideDepth > 0) asideDepth--;
      else if (tag === "p") isInParagraph = false;
      else if (CELL.test(tag)) endCell(sheets.at(-1) as Sheet);
      else if (tag === "table-row") endRow(sheets.at(-1) as Sheet);
    },
  });
  return sheets.map((sheet) => sheet.finish());
}
