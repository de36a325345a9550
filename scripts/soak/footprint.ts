import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** What a server and its Chromium hold, read from Linux's /proc. */
export type Footprint = Record<
  "server MiB" | "all processes MiB" | "descriptors" | "processes" | "temporary KiB",
  number
>;

/** A process or file may be gone by the time that it is read. */
function orElse<T>(gone: T, read: () => T): T {
  try {
    return read();
  } catch {
    return gone;
  }
}

export const proc = (pid: number, file: string): string =>
  orElse("", () => readFileSync(`/proc/${pid}/${file}`, "latin1"));
const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

function childrenOf(pid: number): number[] {
  const threads = orElse([], () => readdirSync(`/proc/${pid}/task`));
  return threads.flatMap((thread) => proc(pid, `task/${thread}/children`).match(/\d+/g) ?? []).map(Number);
}

export function descendantsOf(pid: number): number[] {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

export function chromiumOf(serverPid: number): number | undefined {
  return childrenOf(serverPid).find((pid) => proc(pid, "cmdline").includes("--user-data-dir"));
}

/** When it started, which tells it from a later process with the same id. Undefined once it has ended. */
export function startOf(pid: number): string | undefined {
  const fields = proc(pid, "stat").split(") ").at(-1)?.split(" ") ?? [];
  return fields[0] === "Z" ? undefined : fields[19];
}

/** Private memory. Pages of the program files would vary with what else on the machine maps them. */
export function memoryMiB(pid: number): number {
  return Number(/^Pss_Anon:\s+(\d+)/m.exec(proc(pid, "smaps_rollup"))?.[1] ?? 0) / 1024;
}

function bytesUnder(dir: string): number {
  const names = orElse([], () => readdirSync(dir, { recursive: true, encoding: "utf8" }));
  return sum(names.map((name) => orElse(0, () => statSync(join(dir, name)).size)));
}

export function footprintOf(serverPid: number, tempDirs: string[]): Footprint {
  const pids = [serverPid, ...descendantsOf(serverPid)];
  return {
    "server MiB": Math.round(memoryMiB(serverPid)),
    "all processes MiB": Math.round(sum(pids.map(memoryMiB))),
    descriptors: sum(pids.map((pid) => orElse([], () => readdirSync(`/proc/${pid}/fd`)).length)),
    processes: pids.length,
    "temporary KiB": Math.round(sum(tempDirs.map(bytesUnder)) / 1024),
  };
}
