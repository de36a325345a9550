import { FILE_LIMITS } from "../limits.ts";
import { Unreadable } from "../unreadable.ts";

/** A row of a sheet or a CSV file that is not empty. */
export interface SheetRow {
  /** From 1, as a spreadsheet program counts. */
  number: number;
  cells: string[];
}

export const describeRow = ({ number, cells }: SheetRow): string =>
  `row ${number} (${cells.filter(Boolean).join(", ")})`;

export function checkSize(size: Partial<Record<"rows" | "cells" | "characters", number>>): void {
  for (const unit of ["rows", "cells", "characters"] as const) {
    if ((size[unit] ?? 0) <= FILE_LIMITS[unit]) continue;
    throw new Unreadable(`it has over ${FILE_LIMITS[unit].toLocaleString("en")} ${unit}`);
  }
}

/** Collects a workbook's sheet. It holds only the cells that have a value, and stops as soon as it is past a limit. */
export class Sheet {
  readonly rows: SheetRow[] = [];
  /** The first row with a formula whose result was not saved. */
  uncalculatedRow?: number;
  #width = 0;
  readonly #merges: { firstRow: number; lastRow: number; column: number }[] = [];

  /** All sheets of a workbook share one `total`. */
  constructor(
    readonly name: string,
    readonly hidden: boolean,
    private readonly total: { cells: number; characters: number },
  ) {}

  /** Rows count from 1 and columns from 0. */
  set(number: number, column: number, value: string): void {
    const text = value.trim().replace(/\r+\n/g, "\n").normalize();
    if (!text) return;
    const areaBefore = this.rows.length * this.#width;
    if (this.rows.at(-1)?.number !== number) this.rows.push({ number, cells: new Array(this.#width).fill("") });
    this.#width = Math.max(this.#width, column + 1);
    this.total.cells += this.rows.length * this.#width - areaBefore;
    this.total.characters += text.length;
    checkSize(this.total);
    checkSize({ rows: this.rows.length });
    (this.rows.at(-1) as SheetRow).cells[column] = text;
  }

  merge(firstRow: number, lastRow: number, column: number): void {
    if (lastRow > firstRow) this.#merges.push({ firstRow, lastRow, column });
  }

  /** Gives all rows the same length. A cell that is merged downwards holds for each of its rows. */
  finish(): this {
    for (const { cells } of this.rows) for (let at = 0; at < this.#width; at++) cells[at] ??= "";
    const indexes = new Map(this.#merges.length > 0 ? this.rows.map(({ number }, index) => [number, index]) : []);
    for (const { firstRow, lastRow, column } of this.#merges) {
      const first = indexes.get(firstRow) ?? -1;
      const text = this.rows[first]?.cells[column];
      for (let at = first + 1; text && (this.rows[at]?.number ?? Number.POSITIVE_INFINITY) <= lastRow; at++) {
        (this.rows[at] as SheetRow).cells[column] = text;
      }
    }
    return this;
  }
}
