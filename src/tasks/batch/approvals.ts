import type { Approval } from "../../core/approval.ts";
import type { Row } from "../../files/table.ts";

/** The writes of a batch that its caller has approved for all rows. */
export class StandingApprovals {
  readonly #approved: { approval: Approval; values: Row; usedBy: Set<Row> }[] = [];

  /** Asks, unless one of them differs from this write only in its row's values. Each covers one write of a row. */
  async ask(approval: Approval, values: Row, ask: () => Promise<string>): Promise<string> {
    const match = this.#approved.find(
      (it) => !it.usedBy.has(values) && differsOnlyIn(it.approval, approval, replacer(it.values, values)),
    );
    match?.usedBy.add(values);
    const verdict = match ? "yes" : await ask();
    if (verdict === "all") this.#approved.push({ approval, values, usedBy: new Set([values]) });
    return verdict;
  }
}

/** Puts a row's values in place of another's, where they stand as whole words. */
function replacer(from: Row, to: Row): (text: string) => string {
  const pairs = Object.keys(from).flatMap((name) =>
    [String, (value: unknown) => encodeURIComponent(String(value).toWellFormed())].map(
      (spell) => [spell(from[name] ?? ""), spell(to[name] ?? "")] as const,
    ),
  );
  const values = new Map(pairs.toReversed());
  const longestFirst = [...values.keys()].filter(Boolean).sort((a, b) => b.length - a.length);
  const whole = String.raw`(?<![\p{L}\p{N}])(?:${longestFirst.map(RegExp.escape).join("|")})(?![\p{L}\p{N}])`;
  const pattern = new RegExp(whole, "gu");
  return (text) => values.get(text) ?? text.replace(pattern, (value) => (value && values.get(value)) ?? value);
}

function differsOnlyIn(first: Approval, next: Approval, replace: (text: string) => string): boolean {
  const fits = (was: string | undefined, is: string): boolean => was !== undefined && [was, replace(was)].includes(is);
  return (
    first.method === next.method &&
    fits(first.url, next.url) &&
    Object.keys(first.fields).length === Object.keys(next.fields).length &&
    Object.entries(next.fields).every(([name, value]) => fits(first.fields[name], value))
  );
}
