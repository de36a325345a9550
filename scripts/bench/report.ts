import { figure, median, quantile } from "./measure.ts";
import { FLOOR, type Standing } from "./race.ts";
import type { Goal, Row } from "./rows/row.ts";

export interface Result {
  row: Pick<Row, "title" | "unit" | "goals">;
  standings: Standing[];
}

const valuesOf = ({ samples }: Standing): number[] => samples.map(({ value }) => value);
const typical = (standing: Standing): number => median(valuesOf(standing));
const tokensOf = ({ samples }: Standing): number => median(samples.flatMap(({ tokens }) => tokens ?? []));
const shown = (value: number, unit = ""): string => (Number.isNaN(value) ? "" : `${figure(value)} ${unit}`.trim());
const isRate = ({ row }: Result): boolean => row.unit.endsWith("/s");

/** Errand must be right every time. A peer's right results count so long as they are most of its results. */
function counts({ ours, samples, faults }: Standing): boolean {
  return ours ? samples.length > 0 && faults.length === 0 : samples.length > faults.length;
}

/** Those of one side that count, the best first. */
function ranked(result: Result, ours: boolean): Standing[] {
  const side = result.standings.filter(
    (standing) => standing.ours === ours && standing.name !== FLOOR && counts(standing),
  );
  return side.sort((a, b) => (isRate(result) ? -1 : 1) * (typical(a) - typical(b)));
}

function lead(result: Result, errand: Standing, peer: Standing): number {
  return isRate(result) ? typical(errand) / typical(peer) : typical(peer) / typical(errand);
}

/** Rounded down, so that a ratio just short of its target is never shown as reaching it. */
const times = (ratio: number): string => `${(Math.floor(ratio * 100) / 100).toFixed(2)}x`;

/** The cells for the ratio, the target and whether it is met. */
function judge(result: Result, errand: Standing, goal: Goal): string[] {
  const verdict = (met: boolean): string => (met ? "yes" : "**no**");
  if ("atMost" in goal)
    return ["", `${shown(goal.atMost, result.row.unit)} at most`, verdict(typical(errand) <= goal.atMost)];
  if ("nearFloor" in goal) {
    const floor = result.standings.find((standing) => standing.name === FLOOR && counts(standing));
    const target = `${goal.nearFloor}x the floor at most`;
    if (!floor) return ["", target, ""];
    const ratio = Math.ceil((typical(errand) / typical(floor)) * 100) / 100;
    return [
      `${ratio.toFixed(2)}x the floor of ${shown(typical(floor), result.row.unit)}`,
      target,
      verdict(ratio <= goal.nearFloor),
    ];
  }
  const peers = ranked(result, false);
  if ("behindAtMost" in goal) {
    const target = `${shown(goal.behindAtMost, result.row.unit)} behind at most`;
    return ["", target, peers[0] ? verdict(typical(errand) - typical(peers[0]) <= goal.behindAtMost) : ""];
  }
  if ("fewerTokens" in goal) {
    const target = `${goal.fewerTokens}x fewer tokens`;
    const ratio = Math.min(...peers.map(tokensOf)) / tokensOf(errand);
    return peers.length > 0 ? [times(ratio), target, verdict(ratio >= goal.fewerTokens)] : ["", target, ""];
  }
  const target = `${goal.times}x${goal.against ? ` ${goal.against}` : ""}`;
  const peer = peers.find(({ name }) => name.includes(goal.against ?? ""));
  const ratio = peer && lead(result, errand, peer);
  return ratio ? [times(ratio), target, verdict(ratio >= goal.times)] : ["", target, ""];
}

export function markdownTable(head: string[], lines: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replace(/[\s|]+/g, " ")).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...lines.map(line)].join("\n");
}

export function summaryTable(results: Result[]): string {
  const lines = results.map((result) => {
    const { title, unit, goals } = result.row;
    const [[errand], [peer]] = [ranked(result, true), ranked(result, false)];
    const best = peer ? `${shown(typical(peer), unit)}, ${peer.name}` : "";
    if (!errand) return [title, "**wrong**", best, "", "", "**no**"];
    const verdicts = goals.map((goal) => judge(result, errand, goal));
    const column = (index: number): string => verdicts.flatMap((cells) => cells[index] || []).join("; ");
    return [title, shown(typical(errand), unit), best, column(0), column(1), column(2)];
  });
  return markdownTable(["Work", "Errand", "Best right peer", "Ratio", "Target", "Met"], lines);
}

export function detailsTable(results: Result[]): string {
  const lines = results.flatMap((result) => {
    const { title, unit } = result.row;
    const [errand] = ranked(result, true);
    return result.standings.map((standing, index) => {
      const { name, ours, samples, faults } = standing;
      return [
        index === 0 ? title : "",
        name,
        shown(typical(standing), unit),
        shown(quantile(valuesOf(standing), isRate(result) ? 0.05 : 0.95), unit),
        shown(tokensOf(standing)),
        `${samples.length} of ${samples.length + faults.length}`,
        errand && !ours && counts(standing) ? times(lead(result, errand, standing)) : "",
        faults[0]?.slice(0, 100) ?? samples.at(-1)?.note ?? "",
      ];
    });
  });
  return markdownTable(["Work", "Contender", "Median", "p95", "Tokens", "Right", "Errand's lead", "Note"], lines);
}
