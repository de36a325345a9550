import { unreadable } from "./source.ts";
import type { Row } from "./table.ts";

/** A number with a decimal point, and one with a decimal comma. Indian grouping has pairs of digits. */
const NOTATIONS = [
  /^([-+]?)(\d+|[1-9]\d{0,2}(?:[,'’\s]\d{2,3})*[,'’\s]\d{3})(?:\.(\d+))?$/,
  /^([-+]?)(\d+|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,(\d+))?$/,
];

/** What the cell means in each notation, as JSON writes it. */
function readingsOf(cell: unknown): (string | undefined)[] {
  return NOTATIONS.map((notation) => {
    const [, sign, whole, decimals] = (typeof cell === "string" && notation.exec(cell)) || [];
    return whole && `${sign === "-" ? "-" : ""}${whole.replace(/\D/g, "")}${decimals ? `.${decimals}` : ""}`;
  });
}

/**
 * Rewrites a column of numbers as JSON writes them. `1.200` and `1,200` can be read in two ways, so the other cells of
 * the column decide. If they do not, a point is a decimal point only in a file that shows no sign of decimal commas.
 */
export function normalizeNumbers(rows: Row[], header: string, delimiter: string | undefined, name: string): void {
  const readings = rows.map((row) => readingsOf(row[header]));
  const usesPoint = readings.some(([point, comma]) => point && !comma);
  const usesComma = readings.some(([point, comma]) => comma && !point);
  const hasDecimalComma = (cell: unknown): boolean => readingsOf(cell).findIndex(Boolean) === 1;
  const mayUseComma = delimiter && (delimiter === ";" || rows.some((row) => Object.values(row).some(hasDecimalComma)));
  for (const [index, row] of rows.entries()) {
    const [point, comma] = readings[index] ?? [];
    if (!point || !comma || point === comma) row[header] = point ?? comma ?? row[header];
    else if (usesPoint !== usesComma) row[header] = usesPoint ? point : comma;
    else if (mayUseComma || row[header] !== point) {
      const doubt = `${row[header]} in the column ${JSON.stringify(header)} could be ${point} or ${comma}`;
      throw unreadable({ name }, `${doubt}. Write it without a thousands separator, or with more or fewer decimals`);
    }
  }
}
