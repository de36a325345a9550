const CHECK_MS = 3000;
/** Less CPU than this between two checks is rest. */
const RESTING_MS = 60;
/** Less work than this leaves too little to collect. */
const WORKED_MS = 1000;

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Gives back memory once the process has come to rest. The runtime would keep a burst's garbage until the next burst. */
export function collectAtRest(): void {
  let checkedAt = 0;
  let collectedAt = 0;
  setInterval(() => {
    if (cpuMs() - checkedAt < RESTING_MS && cpuMs() - collectedAt > WORKED_MS) {
      Bun.gc(true);
      collectedAt = cpuMs();
    }
    checkedAt = cpuMs();
  }, CHECK_MS).unref();
}
