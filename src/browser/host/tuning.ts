import { totalmem } from "node:os";

const MiB = 2 ** 20;

const MEMORY = Math.min(totalmem(), process.constrainedMemory() || Infinity);

/** The browser's fixed limits and intervals. */
export const TUNING = {
  spareContexts: 2,
  /** How often Chromium is asked whether it is alive, and how much its pages hold. */
  checkEveryMs: 1000,
  /** Checks that may go unanswered before Chromium is killed. */
  frozenAfterChecks: 10,
  /** How often idle contexts are searched for a page that spins, which would hold a core until its context ends. */
  spinCheckEveryMs: 10_000,
  rendererBytes: Math.min(2048 * MiB, MEMORY / 2),
  /** One context's IndexedDB, caches and files, over all its origins. */
  storageBytes: Math.min(1024 * MiB, MEMORY / 4),
  /** How much the browser process must grow before the contexts' storage is measured. */
  storageCheckBytes: 32 * MiB,
  /** How long after its turn an unnamed context's pages are frozen. */
  freezeAfterMs: 3000,
  recycleAfterContexts: 5000,
  recycleAfterMs: 12 * 3600_000,
  /** Once no context has held pages for `idleMs`, a new Chromium costs nobody anything, so it comes this much sooner. */
  recycleIdleAfterContexts: 500,
  idleMs: 5000,
  /** How long a context must be idle before it is moved off a Chromium that is being recycled. */
  drainAfterIdleMs: 300_000,
  /** Popups refused at the tab limit, after which a context's pages are taken to open them without end. */
  floodPopups: 100,
  parkedBytes: 256 * MiB,
  stalledDownloadMs: 60_000,
};

export type Tuning = typeof TUNING;
