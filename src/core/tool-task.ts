import { isObject, tryParseJson } from "./json.ts";
import type { DataPart, Message, Part } from "./message.ts";
import type { ReceiptEntry } from "./receipt.ts";
import type { LastPage } from "./trace.ts";

/** The first part of the request of a task that runs a tool, or whose `task` is a template. */
export type ToolTaskCall = ({ tool: string; task?: undefined } | { task: string; tool?: undefined }) & {
  /** With `each`: what all rows share. */
  args?: unknown;
  /** One call for each of these, or for each row of the sent file of this name. */
  each?: Record<string, unknown>[] | string;
};

/** How one row of `each` ended. A row with none was not run. */
export interface RowResult {
  /** From 1. */
  row: number;
  /** `unknown`: it did not succeed, and the site may have kept some of it. */
  status: "succeeded" | "failed" | "unknown";
  output?: string;
  error?: string;
  files?: string[];
  receipt?: ReceiptEntry[];
  /** Of a row that did not succeed. */
  page?: LastPage;
  /** It did not run in this task: the result is an earlier task's, whose row has `earlierId`. */
  skipped?: true;
  earlierId?: string;
}

/** What came with a row that was sent back. One with a `result` does not run again. */
export interface EarlierRow {
  id?: string;
  result?: Pick<RowResult, "status" | "output" | "error">;
}

export type RowCounts = Record<RowResult["status"] | "total", number>;

export function isCallPart(part: Part): part is DataPart & { data: ToolTaskCall & { tool: string } } {
  return part.kind === "data" && isObject(part.data) && typeof part.data.tool === "string";
}

export function callOf({ parts }: Pick<Message, "parts">): ToolTaskCall {
  return (parts[0] as DataPart).data as ToolTaskCall;
}

export interface FieldSchema {
  type?: string | string[];
  anyOf?: FieldSchema[];
  oneOf?: FieldSchema[];
  enum?: unknown[];
}

export function takesText({ type, enum: values, anyOf, oneOf = anyOf }: FieldSchema = {}): boolean {
  if (type) return [type].flat().includes("string");
  return oneOf?.some(takesText) ?? values?.some((value) => typeof value === "string") ?? true;
}

/** A cell or a form's field as the value that its schema wants. Text that is none stays text, for the check to name. */
export function valueOfText(text: string, schema: FieldSchema | undefined): unknown {
  if (takesText(schema)) return text;
  const value = tryParseJson(text.replace(/^\s*(true|false)\s*$/i, (word) => word.toLowerCase())) ?? text;
  // An id of twenty digits would be rounded to another.
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? text : value;
}
