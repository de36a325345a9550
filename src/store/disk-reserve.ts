import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const RESERVE_BYTES = 2 * 1024 * 1024;
/** With less than this free, the disk counts as full. */
const MIN_FREE_BYTES = 256 * 1024;

/** Tasks that arrive together share one look at the disk. */
const RECHECK_MS = 2;

export const DISK_FULL = "The disk that holds the data folder is full.";

export function isDiskFull(error: unknown): boolean {
  return /^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_(WRITE|SHMSIZE))$/.test((error as ErrnoException).code ?? "");
}

export function freeBytes(dir: string): number {
  const { blocks, bavail, bsize } = statfsSync(dir);
  // Some network file systems report no size.
  return blocks === 0 ? Number.POSITIVE_INFINITY : bavail * bsize;
}

/** Space set aside, so that on a full disk tasks can still record how they ended, and be removed. */
export class DiskReserve {
  readonly #dir: string;
  readonly #path: string;
  #held: boolean;
  #hadRoomAt = Number.NEGATIVE_INFINITY;

  constructor(dataDir: string) {
    this.#dir = dataDir;
    this.#path = join(dataDir, "reserve");
    this.#held = existsSync(this.#path);
  }

  /** Whether the disk has room for new work beside the reserve. */
  get hasRoom(): boolean {
    return freeBytes(this.#dir) >= MIN_FREE_BYTES + (this.#held ? 0 : RESERVE_BYTES);
  }

  /** Does the write, and if the disk is full, does it again in the reserve's space. */
  use<T>(write: () => T): T {
    try {
      return write();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      this.spend();
      return write();
    }
  }

  spend(): void {
    rmSync(this.#path, { force: true });
    this.#held = false;
  }

  /** Sets the reserve aside if it is not. False while the disk has no room. */
  hold(): boolean {
    if (this.#held && performance.now() - this.#hadRoomAt < RECHECK_MS) return true;
    if (!this.hasRoom) return false;
    this.#hadRoomAt = performance.now();
    try {
      if (!this.#held) writeFileSync(this.#path, new Uint8Array(RESERVE_BYTES));
      this.#held = true;
    } catch (error) {
      this.spend();
      if (!isDiskFull(error)) throw error;
    }
    return this.#held;
  }
}
