import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const RESERVE_BYTES = 2 * 1024 * 1024;

/** Space set aside, so that when the disk fills up the tasks already accepted can still record how they ended. */
export class DiskReserve {
  readonly #path: string;
  #held: boolean;

  constructor(dataDir: string) {
    this.#path = join(dataDir, "reserve");
    this.#held = existsSync(this.#path);
  }

  spend(): void {
    rmSync(this.#path, { force: true });
    this.#held = false;
  }

  /** False while the disk has no room for it. */
  hold(): boolean {
    if (this.#held) return true;
    try {
      writeFileSync(this.#path, new Uint8Array(RESERVE_BYTES));
      this.#held = true;
    } catch {
      this.spend();
    }
    return this.#held;
  }
}
