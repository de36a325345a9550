import type { Caller, Task } from "../../core/task.ts";

/** What a caller says about a webhook. With no id, it takes its task's. */
export interface WebhookConfig {
  id?: string;
  url: string;
  token?: string;
  authentication?: { schemes: string[]; credentials?: string };
}

export interface Webhook {
  owner: Caller;
  taskId: string;
  config: WebhookConfig;
  /** The protocol version that it was registered in, and is spoken to in. */
  version: string;
  /** The base of file links in what it is sent. */
  baseUrl: string;
}

/** How far a webhook has been served. It exists only while there may be more to send. */
export interface Cursor {
  key: string;
  /** The last event dealt with. */
  seq: number;
  /** Failed tries of the next one. */
  failures: number;
  retryAt: number;
}

/** One request to a webhook. */
export interface Delivery {
  seq: number;
  contentType: string;
  body: string;
}

/** What a webhook is to be sent for the task's events past `afterSeq`, up to the final one. */
export type Deliveries = (
  task: Task,
  webhook: Webhook,
  afterSeq: number,
  signal: AbortSignal,
) => AsyncIterable<Delivery>;

export const WEBHOOKS = "webhooks";
export const CURSORS = "webhook-cursors";

/** The key of a webhook and of its cursor; with an empty id, the prefix of all of a task's. */
export function webhookKey(taskId: string, id: string): string {
  return `${taskId}/${id}`;
}

export function webhookHeaders({ token, authentication }: WebhookConfig): Record<string, string> {
  const scheme = authentication?.schemes[0] ?? "Bearer";
  return {
    ...(token && { "x-a2a-notification-token": token }),
    ...(authentication?.credentials && { authorization: `${scheme} ${authentication.credentials}` }),
  };
}
