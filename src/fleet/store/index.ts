import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Store } from "../../core/store.ts";
import { lockDataDir } from "../../store/database.ts";
import { DiskFiles } from "../../store/disk-files.ts";
import type { Nats } from "../nats/index.ts";
import { NatsFiles } from "./files.ts";
import { NatsJournal } from "./journal.ts";
import { NatsRecords } from "./records.ts";

const NODES_PER_FOLDER = 256;

export interface NatsStore extends Store {
  journal: NatsJournal;
}

/** An empty folder for this node's workspaces. Nodes on one machine may share a data folder, so each locks its own. */
function takeScratch(dataDir: string): { dir: string; release(): void } {
  for (let slot = 1; ; slot++) {
    try {
      const home = join(dataDir, "nodes", String(slot));
      const lock = lockDataDir(home);
      const dir = join(home, "files");
      const clear = (): void => rmSync(dir, { recursive: true, force: true });
      clear();
      return {
        dir,
        release() {
          clear();
          lock.close();
        },
      };
    } catch (error) {
      if (slot === NODES_PER_FOLDER) throw error;
    }
  }
}

/** Closing it leaves the fleet. */
export function natsStore(nats: Nats): NatsStore {
  const { settings, lease, conn } = nats;
  const scratch = takeScratch(settings.dataDir);
  return {
    journal: new NatsJournal(nats),
    records: new NatsRecords(nats),
    files: new NatsFiles(nats, new DiskFiles(scratch.dir, settings.maxWorkspaceBytes)),
    problem: () => lease.problem(),
    async close() {
      await lease.leave();
      await conn.close();
      scratch.release();
    },
  };
}
