import type { TaskEvent } from "./event.ts";
import type { Caller, Task, TaskState } from "./task.ts";
import type { Workspace } from "./workspace.ts";

export interface TaskQuery {
  contextId?: string;
  states?: readonly TaskState[];
  /** Both inclusive, in milliseconds since the epoch. */
  updatedSince?: number;
  updatedUntil?: number;
  /** Words that a task must all have, or its id; see `search.ts`. */
  search?: string;
  limit: number;
  /** Opaque; a bad one is an `invalid` error. */
  cursor?: string;
}

export interface TaskPage {
  /** The last to change state comes first. */
  tasks: Task[];
  total: number;
  nextCursor?: string;
}

export interface Retention {
  maxAgeMs: number;
  maxBytes: number;
}

/** Tasks and their numbered events. Readers see only what is durable, and each gets its own copy. */
export interface Journal {
  /** Resolves once durable. */
  create(task: Task): Promise<void>;
  /**
   * `task` already has the event applied. Appends keep their order, and resolve once durable. If one rejects, so do the
   * later ones of that copy. If it was for lack of room, the journal has failed the task.
   */
  append(task: Task, event: TaskEvent): Promise<void>;
  get(id: string): Promise<Task | undefined>;
  /** The newest task that was created with this `request.key`, at least for as long as `needsRequestKey` holds. */
  getByRequestKey(key: string): Promise<Task | undefined>;
  list(owner: Caller, query: TaskQuery): Promise<TaskPage>;
  /** Events past `afterSeq`, stored and then live, up to the final status. Ends quietly when the signal aborts. */
  follow(id: string, afterSeq: number, signal: AbortSignal): AsyncIterable<TaskEvent>;
  /** Calls back with the id of each of the owner's tasks that is made or changes state. Gives a way to stop. */
  watch(owner: Caller, changed: (id: string) => void): () => void;
  /** Drops a finished task. */
  remove(task: Task): Promise<void>;
  /** Drops finished tasks that are too old, and then the oldest of whoever holds most, files included, until the rest fit. */
  expire(retention: Retention): Promise<Pick<Task, "id" | "owner">[]>;
}

/** The collection of the cookies and storage of batches that are under way. */
export const BATCH_LOGINS = "batch-logins";

/** Small durable JSON values beside the journal, such as webhook configs. */
export interface Records {
  get<T>(collection: string, key: string): Promise<T | undefined>;
  put(collection: string, key: string, value: unknown): Promise<void>;
  delete(collection: string, key: string): Promise<void>;
  /** In key order. */
  list<T>(collection: string, keyPrefix: string): Promise<T[]>;
}

export interface StoredFile {
  size: number;
  /** From `start` up to, and not including, `end`. */
  read(start: number, end: number): Blob | ReadableStream<Uint8Array>;
}

export interface FileStore {
  /** Touches no disk until it is used. */
  workspace(owner: Caller, id: string): Workspace;
  /** Makes these files of a workspace durable, and readable wherever `open` is called. */
  keep(workspace: Workspace, names: readonly string[]): Promise<void>;
  /** Brings kept files into this node's copy of the workspace. */
  restore(workspace: Workspace, names: readonly string[]): Promise<void>;
  /** This node has no more use for its copy. What was kept stays readable. */
  release(workspace: Workspace): Promise<void>;
  open(owner: Caller, id: string, name: string): Promise<StoredFile | undefined>;
  remove(owner: Caller, id: string): Promise<void>;
}

export interface Store {
  journal: Journal;
  records: Records;
  files: FileStore;
  /** Why nothing can be stored now, if that is so. */
  problem(): string | undefined;
  close(): Promise<void>;
}
