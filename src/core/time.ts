import { setTimeout as delay } from "node:timers/promises";

/** Rejects with the signal's own reason. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return delay(ms, undefined, { signal }).catch(() => Promise.reject(signal?.reason));
}

/** The work's result, or undefined if it takes longer than `ms`. The work goes on either way. */
export function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const { promise, resolve } = Promise.withResolvers<undefined>();
  const timer = setTimeout(resolve, Math.max(0, ms));
  return Promise.race([work, promise]).finally(() => clearTimeout(timer));
}

/** Exponential backoff with jitter: how long to wait when there have been this many waits before. */
export function backoffMs(waits: number, firstMs: number, longestMs = Number.POSITIVE_INFINITY): number {
  return Math.round(Math.min(firstMs * 2 ** waits * (0.75 + Math.random() / 2), longestMs));
}
