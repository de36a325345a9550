import { setTimeout as sleep } from "node:timers/promises";

/** Rejects with the signal's own reason. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => Promise.reject(signal.reason));
}

/** Whether the work was done in time; it goes on either way. Rejects if it failed in time. */
export async function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  const late = Promise.withResolvers<boolean>();
  const timer = setTimeout(late.resolve, ms, false);
  return await Promise.race([work.then(() => true), late.promise]).finally(() => clearTimeout(timer));
}
