import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { invalidField } from "../../../core/error.ts";
import { LIMITS } from "../../../core/limits.ts";
import type { Message, WirePart } from "../../../core/message.ts";
import { Id, MaybeCount, MaybeId, MaybeList, MaybeStruct } from "./reader.ts";

/** The fields of a message that both versions spell alike. */
export const messageFields = {
  messageId: Id,
  contextId: MaybeId,
  taskId: MaybeId,
  metadata: MaybeStruct,
  extensions: MaybeList,
  referenceTaskIds: MaybeList,
};
type MessageFields = Static<ReturnType<typeof Type.Object<typeof messageFields>>>;

/** The same for the configuration of a send. */
export const configurationFields = { acceptedOutputModes: MaybeList, historyLength: MaybeCount };

export function partList<T extends TSchema>(part: T) {
  return Type.Array(part, { minItems: 1, maxItems: LIMITS.partsPerMessage });
}

export function readMessage(wire: MessageFields, role: Message["role"], parts: WirePart[]): Message<WirePart> {
  return {
    id: wire.messageId,
    role,
    parts,
    contextId: wire.contextId || undefined,
    taskId: wire.taskId || undefined,
    metadata: wire.metadata,
    extensions: wire.extensions,
    referenceTaskIds: wire.referenceTaskIds,
  };
}

export function readUrl(text: string, field: string): string {
  if (!URL.canParse(text)) throw invalidField(field, "expected an absolute URL");
  return text;
}
