const REF = /^\s*(?:ref=|@)?(?:e(\d+)\s*$|\[e(\d+)\])/;

/** The arguments of browser tools that name an element. */
export const TARGET_ARGS = ["target", "to", "next"] as const;

/** The number of a target such as `e12`, if it is a ref. */
export function refIn(target: string): number | undefined {
  const [, bare, bracketed] = REF.exec(target) ?? [];
  const digits = bare ?? bracketed;
  return digits ? Number(digits) : undefined;
}

/** Whether a target is a ref, or names its row by one. */
export function holdsRef(target: string): boolean {
  return refIn(target) !== undefined || /\bin (?:row )?\[?e\d+\]?(?: #\d+)?\s*$/.test(target);
}

/** The row that a control stood in. */
export interface TargetRow {
  /** The texts that tell it from the other rows, and the one that a snapshot would use. */
  cells: string[];
  label?: string;
  /** The header above each of those texts. */
  columns: Record<string, string>;
  /** It is one of a list, so picking it was a choice. */
  isRecord: boolean;
  inTable: boolean;
}
