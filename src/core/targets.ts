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
