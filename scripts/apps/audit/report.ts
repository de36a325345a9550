export const AUDIT_FILE = "audit.jsonl";

export interface Difference {
  kind: "not listed" | "not hit" | "target fails";
  what: string;
  /** Absent if it is a fault. */
  why?: string;
}

/** One frame of one page. */
export interface PageAudit {
  url: string;
  controls: number;
  targets: number;
  differences: Difference[];
  /** For each pass, the first line of the snapshot that differs without it. */
  passes: Record<string, string | null>;
}

export async function readAudits(dir: string): Promise<PageAudit[]> {
  const file = Bun.file(`${dir}/${AUDIT_FILE}`);
  const lines = (await file.exists()) ? (await file.text()).trim().split("\n") : [];
  return lines.map((line) => JSON.parse(line));
}

/** The differences that nothing explains, each once. */
export function faultsIn(audits: PageAudit[]): string[] {
  const faults = audits.flatMap(({ url, differences }) =>
    differences.flatMap(({ kind, what, why }) => (why ? [] : { url, text: `${kind}: ${what}` })),
  );
  return [...Map.groupBy(faults, ({ text }) => text.replace(/\d+/g, "")).values()].map(
    ([first]) => `${first?.text} (at ${first?.url})`,
  );
}

export function describeAudits(audits: PageAudit[]): string {
  const sum = (count: (audit: PageAudit) => number): number => audits.reduce((all, audit) => all + count(audit), 0);
  const explained = Map.groupBy(
    audits.flatMap(({ differences }) => differences.filter(({ why }) => why)),
    ({ kind, why }) => `${kind}, ${why}`,
  );
  const passes = Object.keys(audits[0]?.passes ?? {}).flatMap((name) => {
    const lines = audits.flatMap(({ passes }) => passes[name] ?? []);
    return lines.length > 0 ? `Pass ${name} changes ${lines.length} pages, as in: ${lines.at(-1)?.slice(0, 100)}` : [];
  });
  const faults = faultsIn(audits);
  return [
    `Audited ${audits.length} pages: ${sum(({ controls }) => controls)} controls, ${sum(({ targets }) => targets)} targets sent back.`,
    ...[...explained].map(([reason, { length }]) => `Explained: ${length} ${reason}`),
    ...passes,
    `Unexplained: ${faults.length}`,
    ...faults,
  ]
    .map((line) => `  ${line}`)
    .join("\n");
}
