import { isObject } from "../../core/json.ts";
import type { Message, WirePart } from "../../core/message.ts";
import type { TaskService } from "../../core/service.ts";

/** Says which tool a message calls, or gives undefined for a message that is a task. */
export type DirectCallRule = (message: Message<WirePart>) => { name: string; args?: unknown } | undefined;

/** A data part `{tool, args}` is a call. With `shortcut`, so is any message to a server with one tool, the operator's. */
export function standardRule(service: TaskService, shortcut: boolean): DirectCallRule {
  return (message) => {
    for (const part of message.parts) {
      if (part.kind === "data" && isObject(part.data) && typeof part.data.tool === "string") {
        return { name: part.data.tool, args: part.data.args };
      }
    }
    const tools = shortcut ? service.tools() : [];
    return tools.length === 1 && tools[0]?.source === "operator" ? { name: tools[0].name } : undefined;
  };
}
