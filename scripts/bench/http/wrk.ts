import { join } from "node:path";
import { freshMark } from "../measure.ts";
import type { Sample } from "../race.ts";

const CONNECTIONS = 32;
/** Past this share of a core, the figure might be wrk's own limit. */
const MOST_CPU = 0.9;

export interface Load {
  /** KEY stands for a text that is new in each request, and must come back as the text of a part. */
  body: string;
  /** What every reply must hold besides. */
  holds: string;
  /** If given, KEY stands for each of these in turn, and must come back as an id. */
  ids?: string[];
}

/** Gives right replies a second. */
export async function runLoad(url: string, { body, holds, ids = [] }: Load, seconds: number): Promise<Sample> {
  const flags = ["--threads=1", `--connections=${CONNECTIONS}`, `--duration=${seconds}s`, "--timeout=10s"];
  const script = `--script=${join(import.meta.dir, "checked.lua")}`;
  const wrk = Bun.spawn(["wrk", ...flags, script, url, "--", body, holds, freshMark(), ...ids]);
  const [output] = await Promise.all([wrk.stdout.text(), wrk.exited]);
  const [, right, wrong, micros, example] = /^checked (\d+) (\d+) (\d+) (.*)/m.exec(output) ?? [];
  if (wrong !== "0") throw new Error(wrong ? `${wrong} replies were wrong or lost: ${example}` : `wrk: ${output}`);
  const cpu = Number(wrk.resourceUsage()?.cpuTime.total) / Number(micros);
  const note = `wrk used ${Math.round(cpu * 100)}% of a core${cpu > MOST_CPU ? ", **and may be the limit**" : ""}`;
  return { value: Number(right) / (Number(micros) / 1e6), note };
}
