import { availableParallelism, cpus, loadavg, totalmem } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import type { Options } from "./scene.ts";

export const CHROMIUM = process.env.ERRAND_BROWSER_BIN || (Bun.which("chromium-headless-shell") ?? "chromium");

/** A file among the peers that `run` installed. */
export function peerFile(...path: string[]): string {
  if (!process.env.BENCH_PEERS)
    throw new Error("The peers are installed by scripts/bench/run. Use it, or pass --alone.");
  return join(process.env.BENCH_PEERS, ...path);
}

/** One sentence on what the figures were taken on. */
export async function machine({ think, scale }: Options): Promise<string> {
  const chromium = /[\d.]{5,}/.exec(await $`${CHROMIUM} --version`.quiet().text());
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const sizes = scale === 1 ? "" : `; sizes times ${scale}`;
  const load = `load average ${loadavg()[0]?.toFixed(1)} at the start`;
  return `${hardware}, ${load}; Chromium ${chromium}, Bun ${Bun.version}; ${think} ms before each round${sizes}.`;
}
