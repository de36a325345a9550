import type { LanguageModelV4ToolCallPart } from "@ai-sdk/provider";
import { isObject, tryParseJson } from "../../core/json.ts";
import type { JsonSchema } from "../../core/schema.ts";
import { NOTE } from "./prompt.ts";
import type { ReplyPart } from "./provider/stream.ts";

export interface RequestedCall {
  id: string;
  name: string;
  /** Undefined when the model's arguments were not a JSON object. */
  args: Record<string, unknown> | undefined;
}

export interface ParsedReply {
  /** What to send back as the model's turn. */
  parts: ReplyPart[];
  text: string;
  /** The text, and what it gave the `note` tool. */
  note: string;
  calls: RequestedCall[];
}

/** Reads a reply, repairing what small models get wrong: think blocks, calls written as text, missing or repeated ids. */
export function parseReply(given: readonly ReplyPart[]): ParsedReply {
  let parts = given.flatMap((part): ReplyPart[] => {
    if (part.type !== "text") return [part];
    const text = withoutThinking(part.text);
    return text.trim() ? [{ ...part, text }] : [];
  });
  let text = parts.flatMap((part) => (part.type === "text" ? part.text.trim() : [])).join("\n");
  const written = parts.some(({ type }) => type === "tool-call") ? [] : callsWrittenIn(text);
  if (written.length > 0) {
    parts = written;
    text = text.includes("<tool_call>") ? text.slice(0, text.indexOf("<tool_call>")).trim() : "";
  }
  const calls: RequestedCall[] = [];
  parts = parts.map((part) => {
    if (part.type !== "tool-call") return part;
    const usable = part.toolCallId && !calls.some(({ id }) => id === part.toolCallId);
    const id = usable ? part.toolCallId : crypto.randomUUID().replaceAll("-", "").slice(0, 9);
    const args = argumentsIn(part.input);
    calls.push({ id, name: part.toolName, args });
    // Providers refuse a conversation that holds arguments which are not an object.
    return { ...part, toolCallId: id, input: args ?? {} };
  });
  const notes = calls.flatMap(({ name, args }) => (name === NOTE.name && args?.text ? String(args.text) : []));
  const note = [text, ...notes].join("\n").trim();
  // Reasoning that led to nothing cannot be sent back by itself.
  return { parts: text || calls.length > 0 ? parts : [], text, note, calls };
}

/** Some chat templates open the block themselves, so only its end is seen. */
function withoutThinking(text: string): string {
  return text.replace(/^[\s\S]*<\/think(?:ing)?>\s*/i, "").replace(/^\s*<think(?:ing)?>[\s\S]*/i, "");
}

/** JSON, also inside a code fence. Undefined for anything else. */
export function parseJson(text: string): unknown {
  return tryParseJson(text.trim().replace(/^```(?:json)?|```$/gi, ""));
}

function argumentsIn(input: unknown): RequestedCall["args"] {
  if (typeof input === "string") return input.trim() ? argumentsIn(parseJson(input)) : {};
  if (input === null) return {};
  return isObject(input) ? input : undefined;
}

function callsWrittenIn(text: string): LanguageModelV4ToolCallPart[] {
  const tagged = text.split("<tool_call>").slice(1);
  const found = (tagged.length > 0 ? tagged : [text]).flatMap((json) => parseJson(json.split("</tool_call>")[0] ?? ""));
  return found.flatMap((item) => {
    const { name, arguments: args, parameters } = (item ?? {}) as Record<string, unknown>;
    const input = args ?? parameters;
    return typeof name === "string" && input ? { type: "tool-call", toolCallId: "", toolName: name, input } : [];
  });
}

/** Repairs the slips that have one meaning: `42` for `"42"`, `"true"` for `true`, `null` for an argument left out. */
export function coerceArguments(args: Record<string, unknown>, schema: JsonSchema = {}): Record<string, unknown> {
  const { properties = {} } = schema as { properties?: Record<string, { type?: unknown }> };
  const fitted = Object.entries(args).flatMap(([name, value]) => {
    const type = properties[name]?.type;
    if (typeof type !== "string" || type === "null") return [[name, value]];
    if (value === null) return [];
    if (type === "string") return [[name, typeof value === "object" ? value : String(value)]];
    return [[name, typeof value === "string" ? (parseJson(value) ?? value) : value]];
  });
  return Object.fromEntries(fitted);
}
