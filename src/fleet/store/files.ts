import type { FileStore, StoredFile } from "../../core/store.ts";
import type { Caller } from "../../core/task.ts";
import { taskIdOf, type Workspace } from "../../core/workspace.ts";
import type { DiskFiles } from "../../store/disk-files.ts";
import { plainFileSize } from "../../store/disk-workspace.ts";
import type { Nats } from "../nats/index.ts";
import { hashKey } from "../nats/kv.ts";

/** Work is done in folders on this node, and what is kept goes to the object store. */
export class NatsFiles implements FileStore {
  constructor(
    private readonly nats: Nats,
    private readonly local: DiskFiles,
  ) {}

  workspace(owner: Caller, id: string): Workspace {
    return this.local.workspace(owner, id);
  }

  async keep(workspace: Workspace, names: readonly string[]): Promise<void> {
    const { lease, objects } = this.nats;
    const group = { key: hashKey(workspace.owner, workspace.id), taskId: taskIdOf(workspace.id) };
    for (const name of names) await objects.put(group, name, Bun.file(workspace.pathOf(name)), lease.require().signal);
  }

  async restore(workspace: Workspace, names: readonly string[]): Promise<void> {
    const { lease, objects } = this.nats;
    for (const name of names) {
      if (plainFileSize(workspace.dir, name) !== undefined) continue;
      const file = await objects.open(hashKey(workspace.owner, workspace.id), name, lease.require().signal);
      if (file) await workspace.replace(name, file.read(0, file.size));
    }
  }

  async release({ owner, id }: Workspace): Promise<void> {
    await this.local.remove(owner, id);
  }

  open(owner: Caller, id: string, name: string): Promise<StoredFile | undefined> {
    return this.nats.objects.open(hashKey(owner, id), name);
  }

  async remove(owner: Caller, id: string): Promise<void> {
    await this.local.remove(owner, id);
    await this.nats.objects.removeGroup(hashKey(owner, id));
  }
}
