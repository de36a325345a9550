// A thread of the sandbox's process. QuickJS checks no deadline inside a built-in such as `indexOf`, so this does.
import { CPU_SECS, OUT_OF_CPU_SIGNAL } from "./protocol.ts";

/** QuickJS's own check comes first where it can, since it knows the line. */
const KILL_AFTER_SECS = CPU_SECS + 4;
const CHECK_MS = 500;

let atLastCall: NodeJS.CpuUsage | undefined;

addEventListener("message", ({ data }) => {
  atLastCall = data;
});

setInterval(() => {
  const { user, system } = process.cpuUsage(atLastCall);
  if ((user + system) / 1e6 > KILL_AFTER_SECS) process.kill(process.pid, OUT_OF_CPU_SIGNAL);
}, CHECK_MS);
