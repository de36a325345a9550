const CHECK_MS = 3000;
/** Less CPU than this between two checks means idle. */
const IDLE_MS = 60;
/** The CPU time after which there is enough to collect. */
const WORK_MS = { idle: 500, busy: 5000 };

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Left alone, the runtime lets old garbage double the process's size, and keeps it however long the server then idles. */
export function collectRegularly(): void {
  let checkedAt = 0;
  let collectedAt = 0;
  setInterval(() => {
    if (cpuMs() - collectedAt > WORK_MS[cpuMs() - checkedAt < IDLE_MS ? "idle" : "busy"]) {
      Bun.gc(true);
      collectedAt = cpuMs();
    }
    checkedAt = cpuMs();
  }, CHECK_MS).unref();
}
