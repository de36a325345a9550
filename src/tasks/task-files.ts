import { type FilePart, fileNamesIn, type Message } from "../core/message.ts";
import type { NetworkPolicy } from "../core/policy.ts";
import type { FileStore } from "../core/store.ts";
import type { Caller } from "../core/task.ts";
import { SIDE_WORKSPACES, sideWorkspaceId, type Workspace } from "../core/workspace.ts";
import type { WorkerDeps } from "./deps.ts";
import { saveInlineFiles, saveInputFiles } from "./input-files.ts";

/** A task's workspace: the caller's files on their way in, and the artifacts on their way out. */
export class TaskFiles {
  constructor(
    readonly workspace: Workspace,
    private readonly deps: Pick<WorkerDeps, "store" | "egress">,
  ) {}

  /** The message with its inline files stored, so that it can be journaled. */
  async storeInline(message: Message): Promise<Message> {
    const saved = await saveInlineFiles(message, this.workspace);
    await this.deps.store.files.keep(this.workspace, fileNamesIn(saved.parts));
    return saved;
  }

  /** The message with all its files in this node's workspace. */
  async fetchInputs(message: Message, policy: NetworkPolicy, signal: AbortSignal): Promise<Message> {
    const { store, egress } = this.deps;
    await store.files.restore(this.workspace, fileNamesIn(message.parts));
    return saveInputFiles(message, { workspace: this.workspace, egress, policy, signal });
  }

  /** Removes what earlier attempts made, and leaves the files of these messages. */
  reset(inputs: readonly Message[]): Promise<void> {
    return this.workspace.clear(inputs.flatMap(({ parts }) => fileNamesIn(parts)));
  }

  /** Stores every file that can be stored, and gives the first error if one could not. */
  async storeArtifacts(): Promise<{ stored: FilePart[]; failure?: unknown }> {
    const { files } = this.deps.store;
    const stored: FilePart[] = [];
    const failures: unknown[] = [];
    const fail = (error: unknown): undefined => void failures.push(error);
    for (const file of (await this.workspace.collect().catch(fail)) ?? []) {
      await files.keep(this.workspace, [file.filename]).then(() => stored.push(file), fail);
    }
    await files.release(this.workspace).catch(fail);
    return { stored, failure: failures[0] };
  }
}

export async function removeTaskFiles(files: FileStore, owner: Caller, taskId: string): Promise<void> {
  const ids = [taskId, ...SIDE_WORKSPACES.map((kind) => sideWorkspaceId(taskId, kind))];
  await Promise.all(ids.map((id) => files.remove(owner, id)));
}
