import { type Static, Type } from "@sinclair/typebox";
import { invalidField } from "../../../core/error.ts";
import { isObject } from "../../../core/json.ts";
import type { WirePart } from "../../../core/message.ts";
import { oneOf } from "../../../core/schema.ts";
import type { TaskState } from "../../../core/task.ts";
import type { WebhookConfig } from "../../../tasks/push/webhook.ts";
import { readBase64 } from "../../files.ts";
import type { Codec, Update } from "./codec.ts";
import { configurationFields, messageFields, partList, readMessage, readUrl } from "./message-fields.ts";
import { fields, Id, MaybeCount, MaybeFlag, MaybeId, MaybeStruct, MaybeText, maybe, reader } from "./reader.ts";
import { writer } from "./writer.ts";

const STATES: Record<TaskState, string> = {
  queued: "submitted",
  running: "working",
  succeeded: "completed",
  failed: "failed",
  canceled: "canceled",
  "input-required": "input-required",
  rejected: "rejected",
  "auth-required": "auth-required",
};

/** A 0.3 data part holds only an object. The official libraries wrap other values as `{value}`, and set this flag. */
const WRAPPED = "data_part_compat";

const PART_KINDS = ["text", "file", "data"] as const;
const Part = fields({
  kind: maybe(oneOf(PART_KINDS)),
  text: MaybeText,
  file: maybe(fields({ bytes: MaybeText, uri: MaybeText, name: MaybeText, mimeType: MaybeText })),
  data: MaybeStruct,
  metadata: MaybeStruct,
});
const Webhook = fields({
  id: MaybeId,
  url: Type.String(),
  token: MaybeText,
  authentication: maybe(fields({ schemes: Type.Array(Id), credentials: MaybeText })),
});

const sendRequest = reader(
  fields({
    message: fields({
      ...messageFields,
      kind: maybe(Type.Literal("message")),
      role: oneOf(["user", "agent"]),
      parts: partList(Part),
    }),
    configuration: maybe(
      fields({ ...configurationFields, pushNotificationConfig: maybe(Webhook), blocking: MaybeFlag }),
    ),
    metadata: MaybeStruct,
  }),
);
const newWebhookRequest = reader(fields({ taskId: Id, pushNotificationConfig: Webhook }));
const webhookRequest = reader(fields({ id: Id, pushNotificationConfigId: MaybeId }));

function readPart(part: Static<typeof Part>, index: number): WirePart {
  const { text, file, data, metadata } = part;
  const field = `message.parts[${index}]`;
  const kind = part.kind ?? PART_KINDS.find((name) => part[name] !== undefined);
  if (kind === "text" && text !== undefined) return { kind, text, metadata };
  if (kind === "data" && data) {
    if (metadata?.[WRAPPED] !== true || !("value" in data)) return { kind, data, metadata };
    const { [WRAPPED]: _, ...rest } = metadata;
    return { kind, data: data.value, metadata: Object.keys(rest).length > 0 ? rest : undefined };
  }
  if (kind === "file" && file) {
    const { bytes, uri } = file;
    const about = { filename: file.name || undefined, mediaType: file.mimeType || undefined, metadata };
    if (bytes !== undefined && !uri)
      return { kind: "bytes", base64: readBase64(bytes, `${field}.file.bytes`), ...about };
    if (uri && !bytes) return { kind: "url", url: readUrl(uri, `${field}.file.uri`), ...about };
    throw invalidField(`${field}.file`, "expected exactly one of bytes and uri");
  }
  throw kind
    ? invalidField(`${field}.${kind}`, "is required")
    : invalidField(field, "expected one of text, file and data");
}

function readWebhook({ id, url, token, authentication }: Static<typeof Webhook>): WebhookConfig {
  return { id: id || undefined, url, token: token || undefined, authentication };
}

function writePart(part: WirePart): object {
  const { filename: name, mediaType: mimeType, metadata } = part;
  switch (part.kind) {
    case "text":
      return { kind: "text", text: part.text, metadata };
    case "bytes":
      return { kind: "file", file: { bytes: part.base64, name, mimeType }, metadata };
    case "url":
      return { kind: "file", file: { uri: part.url, name, mimeType }, metadata };
    case "data":
      return isObject(part.data)
        ? { kind: "data", data: part.data, metadata }
        : { kind: "data", data: { value: part.data }, metadata: { ...metadata, [WRAPPED]: true } };
  }
}

const write = writer({ states: STATES, roles: { user: "user", agent: "agent" }, kinds: true, part: writePart });

function writeUpdate(update: Update): object {
  if (update.kind === "task") return write.task(update);
  if (update.kind === "message") return write.message(update.message);
  if (update.kind === "status") return { ...update, kind: "status-update", status: write.status(update.status) };
  const artifact = write.artifact(update.artifact);
  return { ...update, kind: "artifact-update", artifact };
}

function writeWebhook(taskId: string, config: WebhookConfig): object {
  return { taskId, pushNotificationConfig: config };
}

export const v03: Codec = {
  version: "0.3",
  readSend(params) {
    const { message, configuration, metadata } = sendRequest(params);
    const webhook = configuration?.pushNotificationConfig;
    return {
      message: readMessage(message, message.role, message.parts.map(readPart)),
      wait: configuration?.blocking ?? true,
      historyLength: configuration?.historyLength,
      outputModes: configuration?.acceptedOutputModes,
      webhook: webhook && readWebhook(webhook),
      metadata,
    };
  },
  readTask: reader(fields({ id: Id, historyLength: MaybeCount })),
  readNewWebhook(params) {
    const { taskId, pushNotificationConfig } = newWebhookRequest(params);
    return { taskId, config: readWebhook(pushNotificationConfig) };
  },
  readWebhook(params) {
    const { id, pushNotificationConfigId } = webhookRequest(params);
    return { taskId: id, id: pushNotificationConfigId || undefined };
  },
  readWebhookList: (params) => ({ taskId: webhookRequest(params).id }),
  writeTask: write.task,
  writeUpdate,
  writeWebhook,
  writeWebhookList: (taskId, configs) => configs.map((config) => writeWebhook(taskId, config)),
  empty: null,
};
