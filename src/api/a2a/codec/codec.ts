import type { Artifact, Message, Metadata, WirePart } from "../../../core/message.ts";
import type { TaskState } from "../../../core/task.ts";
import type { WebhookConfig } from "../../../tasks/push/webhook.ts";

export type Version = "0.3" | "1.0";

export interface SendRequest {
  message: Message<WirePart>;
  wait: boolean;
  historyLength?: number;
  outputModes?: string[];
  webhook?: WebhookConfig;
  metadata?: Metadata;
}

export interface TaskRequest {
  id: string;
  historyLength?: number;
}

export interface PageRequest {
  pageSize?: number;
  pageToken?: string;
}

export interface ListRequest extends PageRequest {
  contextId?: string;
  state?: TaskState;
  updatedSince?: number;
  historyLength?: number;
  includeArtifacts?: boolean;
}

export interface WebhookRequest {
  taskId: string;
  id?: string;
}

export interface Status {
  state: TaskState;
  message?: Message<WirePart>;
  at: number;
}

/** A task as a caller sees it. What is undefined is left out. */
export interface A2aTask {
  kind: "task";
  id: string;
  contextId: string;
  status: Status;
  artifacts?: Artifact<WirePart>[];
  history?: Message<WirePart>[];
  metadata?: Metadata;
}

export interface StatusUpdate {
  kind: "status";
  taskId: string;
  contextId: string;
  status: Status;
  /** The stream closes after it. */
  final: boolean;
  metadata?: Metadata;
}

export interface ArtifactUpdate {
  kind: "artifact";
  taskId: string;
  contextId: string;
  artifact: Artifact<WirePart>;
  append: boolean;
  lastChunk: boolean;
}

/** What a send, a stream or a webhook carries. */
export type Update = A2aTask | { kind: "message"; message: Message<WirePart> } | StatusUpdate | ArtifactUpdate;

/** One version's spelling of the operations. A reader throws an `invalid` error that names the field at fault. */
export interface Codec {
  version: Version;
  readSend(params: unknown): SendRequest;
  readTask(params: unknown): TaskRequest;
  readNewWebhook(params: unknown): { taskId: string; config: WebhookConfig };
  readWebhook(params: unknown): WebhookRequest;
  readWebhookList(params: unknown): PageRequest & { taskId: string };
  writeTask(task: A2aTask): object;
  writeUpdate(update: Update): object;
  writeWebhook(taskId: string, config: WebhookConfig): object;
  writeWebhookList(taskId: string, configs: WebhookConfig[], nextPageToken: string): object;
  /** The result of an operation that has none. */
  empty: object | null;
}
