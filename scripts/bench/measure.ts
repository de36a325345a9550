import { readFileSync } from "node:fs";
import { descendantsOf } from "../soak/footprint.ts";

export async function timed<T>(work: () => Promise<T>): Promise<[ms: number, result: T]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

/** Interpolates between the two nearest values. */
export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below = Number.NaN, above = below] = sorted.slice(Math.floor(position));
  return below + (above - below) * (position % 1);
}

export const median = (values: number[]): number => quantile(values, 0.5);

export const figure = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** A word that no earlier result can hold. */
export const freshMark = (): string => `m${crypto.randomUUID().slice(0, 8)}`;

export function mustHold(result: string, ...texts: string[]): void {
  const missing = texts.find((text) => !result.includes(text));
  if (missing !== undefined) throw new Error(`"${missing.slice(0, 80)}" is not in: ${result.slice(0, 300)}`);
}

/** Runs `count` jobs, each lane taking the next as it comes free. */
export async function inLanes<Lane>(
  lanes: Lane[],
  count: number,
  job: (lane: Lane, index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const work = async (lane: Lane): Promise<void> => {
    while (next < count) await job(lane, next++);
  };
  await Promise.all(lanes.map(work));
}

export async function countTokens(text: string): Promise<number> {
  return (await import("gpt-tokenizer/encoding/o200k_base")).countTokens(text);
}

/** Its share of private and shared memory. Pages of program files would vary with what else maps them. */
export function memoryMB(pid: number): number {
  try {
    const sizes = readFileSync(`/proc/${pid}/smaps_rollup`, "latin1").matchAll(/^Pss_(?:Anon|Shmem):\s+(\d+)/gm);
    return sizes.reduce((sum, [, kiB]) => sum + (Number(kiB) * 1024) / 1e6, 0);
  } catch {
    return 0; // It has just ended.
  }
}

export function treeMemoryMB(pid: number): number {
  return [pid, ...descendantsOf(pid)].reduce((sum, each) => sum + memoryMB(each), 0);
}
