import { join } from "node:path";
import type { Store } from "../../core/store.ts";
import { lockDataDir } from "../../store/database.ts";
import { DiskFiles } from "../../store/disk-files.ts";
import type { Nats } from "../nats/index.ts";
import { JETSTREAM_FULL } from "../nats/reserve.ts";
import { NatsFiles } from "./files.ts";
import { NatsJournal } from "./journal.ts";
import { NatsRecords } from "./records.ts";

const NODES_PER_FOLDER = 256;

export interface NatsStore extends Store {
  journal: NatsJournal;
}

/** An empty folder for this node's workspaces. Nodes on one machine may share a data folder, so each locks its own. */
function takeScratch({ dataDir, maxWorkspaceBytes }: Nats["settings"]): { files: DiskFiles; release(): void } {
  for (let slot = 1; ; slot++) {
    try {
      const home = join(dataDir, "nodes", String(slot));
      const lock = lockDataDir(home);
      const files = new DiskFiles(join(home, "files"), maxWorkspaceBytes);
      const clear = (): number => files.removeOrphans(() => false);
      clear();
      return {
        files,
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
  const scratch = takeScratch(settings);
  return {
    journal: new NatsJournal(nats),
    records: new NatsRecords(nats),
    files: new NatsFiles(nats, scratch.files),
    problem: () => lease.problem() ?? (nats.reserve.isFull ? JETSTREAM_FULL.message : undefined),
    async close() {
      await lease.leave();
      await conn.close();
      scratch.release();
    },
  };
}
