import { invalidField } from "../../core/error.ts";
import { asJson, type Message, type WirePart } from "../../core/message.ts";
import type { TaskOptions } from "../../core/options.ts";
import type { DirectCall, TaskService } from "../../core/service.ts";
import { isCallPart } from "../../core/tool-task.ts";
import type { SendRequest } from "./codec/codec.ts";

/** Says which tool a message calls, or gives undefined for a message that is a task. */
export type DirectCallRule = (message: Message<WirePart>) => { name: string; args?: unknown } | undefined;

/** A data part `{tool, args}` is a call. With `shortcut`, so is any message to a server with one tool, the operator's. */
export function standardRule(service: TaskService, shortcut: boolean): DirectCallRule {
  return (message) => {
    const call = message.parts.find(isCallPart)?.data;
    if (call) return { name: call.tool, args: call.args };
    const tools = shortcut ? service.tools() : [];
    return tools.length === 1 && tools[0]?.source === "operator" ? { name: tools[0].name } : undefined;
  };
}

const AS_TASK = "Set message.metadata.asTask to true to run the call as a stored task";

export type RequestedWork =
  { direct: DirectCall } | { direct?: never; message: Message<WirePart>; toolCall?: TaskOptions["toolCall"] };

/** What a message asks for: a direct call, a task that runs a tool, or any other task or answer. */
export function workOf({ message, webhook }: SendRequest, rule: DirectCallRule): RequestedWork {
  // An answer to a question may hold anything.
  const named = message.taskId ? undefined : rule(message);
  if (!named) return { message };
  const { name } = named;
  const args = named.args ?? {};
  const callPart = message.parts.find(isCallPart);
  const each = callPart?.data.each ?? undefined;
  const asTask = message.metadata?.asTask ?? false;
  if (typeof asTask !== "boolean") throw invalidField("message.metadata.asTask", "expected true or false");
  if (asTask) {
    const call: WirePart = { ...callPart, kind: "data", data: asJson({ tool: name, args, each }) };
    const parts = [call, ...message.parts.filter((part) => part !== callPart)];
    return { message: { ...message, parts }, toolCall: each === undefined ? "once" : "each" };
  }
  if (webhook)
    throw invalidField("configuration", `a direct tool call has no task, so it cannot have a webhook. ${AS_TASK}`);
  if (each !== undefined) throw invalidField("each", `a direct tool call is one call. ${AS_TASK}`);
  return { direct: { name, args, message } };
}
