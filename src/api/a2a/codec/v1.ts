import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { invalidField } from "../../../core/error.ts";
import type { WirePart } from "../../../core/message.ts";
import { oneOf } from "../../../core/schema.ts";
import type { TaskState } from "../../../core/task.ts";
import type { WebhookConfig } from "../../../tasks/push/webhook.ts";
import { readBase64 } from "../../files.ts";
import type { Codec, ListRequest, Update } from "./codec.ts";
import { configurationFields, messageFields, partList, readMessage, readUrl } from "./message-fields.ts";
import { fields, Id, MaybeCount, MaybeFlag, MaybeId, MaybeStruct, MaybeText, maybe, reader } from "./reader.ts";
import { writer } from "./writer.ts";

/** In the order of their protobuf numbers, from 1. */
const STATES: Record<TaskState, string> = {
  queued: "TASK_STATE_SUBMITTED",
  running: "TASK_STATE_WORKING",
  succeeded: "TASK_STATE_COMPLETED",
  failed: "TASK_STATE_FAILED",
  canceled: "TASK_STATE_CANCELED",
  "input-required": "TASK_STATE_INPUT_REQUIRED",
  rejected: "TASK_STATE_REJECTED",
  "auth-required": "TASK_STATE_AUTH_REQUIRED",
};
export const ROLE_NAMES = ["ROLE_UNSPECIFIED", "ROLE_USER", "ROLE_AGENT"];
export const STATE_NAMES = ["TASK_STATE_UNSPECIFIED", ...Object.values(STATES)];
const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

const Part = fields({
  text: MaybeText,
  raw: MaybeText,
  url: MaybeText,
  data: maybe(Type.Unknown({ anyJson: true })),
  filename: MaybeText,
  mediaType: MaybeText,
  metadata: MaybeStruct,
});
const Role = oneOf(["ROLE_USER", "ROLE_AGENT"], { numbered: ROLE_NAMES });
const Webhook = fields({
  tenant: MaybeText,
  id: MaybeId,
  url: Type.String(),
  token: MaybeText,
  authentication: maybe(fields({ scheme: Id, credentials: MaybeText })),
});

/** The card names no tenant, so no request may (§8.3.2). */
function request<T extends Record<string, TSchema>>(properties: T) {
  const read = reader(fields({ tenant: MaybeText, ...properties }));
  return (params: unknown) => {
    const value = read(params);
    refuseTenant((value as { tenant?: string }).tenant);
    return value;
  };
}

function refuseTenant(tenant: string | undefined): void {
  if (tenant) throw invalidField("tenant", "this agent has no tenants; leave it out");
}

const sendRequest = request({
  message: fields({ ...messageFields, role: Role, parts: partList(Part) }),
  configuration: maybe(
    fields({ ...configurationFields, taskPushNotificationConfig: maybe(Webhook), returnImmediately: MaybeFlag }),
  ),
  metadata: MaybeStruct,
});
const listRequest = request({
  contextId: MaybeId,
  status: maybe(oneOf(STATE_NAMES, { numbered: STATE_NAMES })),
  pageSize: maybe(Type.Integer({ minimum: 1, maximum: 100 })),
  pageToken: MaybeText,
  historyLength: MaybeCount,
  statusTimestampAfter: MaybeText,
  includeArtifacts: MaybeFlag,
});
const newWebhookRequest = request({ ...Webhook.properties, taskId: Id });

function readPart(part: Static<typeof Part>, index: number): WirePart {
  const { text, raw, url, data, metadata } = part;
  const field = `message.parts[${index}]`;
  const about = { filename: part.filename || undefined, mediaType: part.mediaType || undefined, metadata };
  const others = Number(text !== undefined) + Number(raw !== undefined) + Number(url !== undefined);
  if (others === 0 ? data === undefined : others > 1 || data != null) {
    throw invalidField(field, "expected exactly one of text, raw, url and data");
  }
  if (text !== undefined) return { kind: "text", text, ...about };
  if (raw !== undefined) return { kind: "bytes", base64: readBase64(raw, `${field}.raw`), ...about };
  if (url !== undefined) return { kind: "url", url: readUrl(url, `${field}.url`), ...about };
  return { kind: "data", data, ...about };
}

function readWebhook({ tenant, id, url, token, authentication }: Static<typeof Webhook>): WebhookConfig {
  refuseTenant(tenant);
  return {
    id: id || crypto.randomUUID(),
    url,
    token: token || undefined,
    authentication: authentication && { schemes: [authentication.scheme], credentials: authentication.credentials },
  };
}

function readTimestamp(text: string, field: string): number {
  const time = TIMESTAMP.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(time)) throw invalidField(field, "expected a timestamp such as 2026-01-31T09:00:00Z");
  return time;
}

function writePart(part: WirePart): object {
  const { filename, mediaType, metadata } = part;
  switch (part.kind) {
    case "text":
      return { text: part.text, filename, mediaType, metadata };
    case "bytes":
      return { raw: part.base64, filename, mediaType, metadata };
    case "url":
      return { url: part.url, filename, mediaType, metadata };
    case "data":
      return { data: part.data, filename, mediaType, metadata };
  }
}

const write = writer({
  states: STATES,
  roles: { user: "ROLE_USER", agent: "ROLE_AGENT" },
  kinds: false,
  part: writePart,
});

function writeUpdate(update: Update): object {
  if (update.kind === "task") return { task: write.task(update) };
  if (update.kind === "message") return { message: write.message(update.message) };
  const { taskId, contextId } = update;
  if (update.kind === "status") {
    return { statusUpdate: { taskId, contextId, status: write.status(update.status), metadata: update.metadata } };
  }
  const artifact = write.artifact(update.artifact);
  return { artifactUpdate: { taskId, contextId, artifact, append: update.append, lastChunk: update.lastChunk } };
}

function writeWebhook(taskId: string, { id, url, token, authentication: auth }: WebhookConfig): object {
  const scheme = auth?.schemes[0];
  return { taskId, id, url, token, authentication: scheme && { scheme, credentials: auth?.credentials } };
}

export const v1: Codec = {
  version: "1.0",
  readSend(params) {
    const { message, configuration, metadata } = sendRequest(params);
    const webhook = configuration?.taskPushNotificationConfig;
    return {
      message: readMessage(message, message.role === "ROLE_USER" ? "user" : "agent", message.parts.map(readPart)),
      wait: !configuration?.returnImmediately,
      historyLength: configuration?.historyLength,
      outputModes: configuration?.acceptedOutputModes,
      webhook: webhook && readWebhook(webhook),
      metadata,
    };
  },
  readTask: request({ id: Id, historyLength: MaybeCount }),
  readNewWebhook(params) {
    const wire = newWebhookRequest(params);
    return { taskId: wire.taskId, config: readWebhook(wire) };
  },
  readWebhook: request({ taskId: Id, id: Id }),
  readWebhookList: request({ taskId: Id, pageSize: MaybeCount, pageToken: MaybeText }),
  writeTask: write.task,
  writeUpdate,
  writeWebhook,
  writeWebhookList: (taskId, configs, nextPageToken) => ({
    configs: configs.map((config) => writeWebhook(taskId, config)),
    nextPageToken,
  }),
  empty: {},
};

/** For a request with no fields of its own. */
export const readEmpty: (params: unknown) => void = request({});

/** 0.3 has no way to list tasks. */
export function readList(params: unknown): ListRequest {
  const { status, statusTimestampAfter: after, contextId, ...rest } = listRequest(params);
  return {
    ...rest,
    contextId: contextId || undefined,
    state: (Object.keys(STATES) as TaskState[]).find((state) => STATES[state] === status),
    updatedSince: after ? readTimestamp(after, "statusTimestampAfter") : undefined,
  };
}
