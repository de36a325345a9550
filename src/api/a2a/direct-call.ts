import { invalidField } from "../../core/error.ts";
import { type Message, textOf, type WirePart } from "../../core/message.ts";
import type { Origin, TaskOptions } from "../../core/options.ts";
import type { DirectCall, TaskService } from "../../core/service.ts";
import { camelCase, TURN_OPTIONS } from "../../core/task-options.ts";
import { isCallPart } from "../../core/tool-task.ts";
import { decodeOptions, decodeWork, type TaskRequest } from "../task-request.ts";
import type { SendRequest } from "./codec/codec.ts";
import { readOptions, withoutSecrets } from "./metadata-options.ts";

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
  { direct: DirectCall } | { direct?: never; message: Message<WirePart>; options: TaskOptions };

/** What a message asks for: a direct call, a task that runs a tool, or any other task or answer. */
export function workOf(request: SendRequest, rule: DirectCallRule, origin: Origin): RequestedWork {
  const { webhook } = request;
  const message = { ...request.message, metadata: withoutSecrets(request.message.metadata) };
  const { args: sharedArgs, each: rows, ...given } = readOptions(request);
  const options = decodeOptions(given, origin);
  /** The task, with `work` in place of the parts that it was read from. */
  const taskOf = (work: TaskRequest, replaced: WirePart[]): RequestedWork => {
    const { part, ...how } = decodeWork(work);
    const parts = [
      { metadata: replaced[0]?.metadata, ...part },
      ...message.parts.filter((it) => !replaced.includes(it)),
    ];
    return { message: { ...message, parts }, options: { ...options, ...how } };
  };
  // An answer to a question may hold anything.
  const named = message.taskId ? undefined : rule(message);
  if (!named) {
    if (message.taskId || (sharedArgs ?? rows) === undefined) return { message, options };
    const texts = message.parts.filter(({ kind }) => kind === "text");
    return taskOf({ task: textOf(texts), args: sharedArgs, each: rows }, texts);
  }
  const callPart = message.parts.find(isCallPart);
  if ((sharedArgs && named.args) || (rows && callPart?.data.each))
    throw invalidField("message.metadata", "give args and each here or in the data part, not in both");
  const args = named.args ?? sharedArgs ?? {};
  const each = callPart?.data.each ?? rows;
  const asTask = message.metadata?.asTask ?? false;
  if (typeof asTask !== "boolean") throw invalidField("message.metadata.asTask", "expected true or false");
  if (asTask) return taskOf({ tool: named.name, args, each }, callPart ? [callPart] : []);
  if (webhook)
    throw invalidField("configuration", `a direct tool call has no task, so it cannot have a webhook. ${AS_TASK}`);
  if (each !== undefined) throw invalidField("each", `a direct tool call is one call. ${AS_TASK}`);
  const needsTask = Object.keys(given).find((name) => !(name in TURN_OPTIONS));
  if (needsTask) throw invalidField(`message.metadata.${camelCase(needsTask)}`, `this needs a task. ${AS_TASK}`);
  return { direct: { name: named.name, args, message, options } };
}
