const MiB = 2 ** 20;

/** What a file may be for Errand to parse it. The time limit is that of every thread. */
export const FILE_LIMITS = {
  bytes: 128 * MiB,
  unpackedSpreadsheetBytes: 256 * MiB,
  /** A DOCX is parsed into a tree, which takes some thirty times its size. */
  unpackedDocumentBytes: 32 * MiB,
  /** Excel's own. */
  rows: 1_048_576,
  cells: 10_000_000,
  /** A small workbook can repeat one long text in every cell. */
  characters: 200_000_000,
} as const;

export const inMiB = (bytes: number): string => `${bytes / MiB} MiB`;
