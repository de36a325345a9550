import { ErrandError, messageOf } from "../../core/error.ts";
import { tryParseJson } from "../../core/json.ts";
import { type FieldSchema, valueOfText } from "../../core/tool-task.ts";
import { readBytes, readJson, requireShallow } from "../http/body.ts";
import { NewTask } from "./schemas.ts";

const FIELDS = new Map(Object.entries(NewTask.properties as Record<string, FieldSchema>));

/** A new task, from JSON or from a multipart form. A form's files are the task's, under whatever field they come. */
export async function readNewTask(request: Request): Promise<unknown> {
  const type = request.headers.get("content-type") ?? "";
  if (!/^multipart\/form-data\b/i.test(type)) return await readJson(request);
  const bytes = await readBytes(request);
  const form = await new Response(bytes, { headers: { "content-type": type } }).formData().catch((error) => {
    throw new ErrandError("invalid", `The body is not a valid multipart form: ${messageOf(error)}`);
  });
  const fields = new Map<string, unknown>();
  const files: object[] = [];
  for (const [name, value] of form as Iterable<[string, string | File]>) {
    if (typeof value !== "string") {
      // A browser sends a file input that was left empty as a file with no name.
      if (!value.name && value.size === 0) continue;
      files.push({ name: value.name || name, media_type: value.type, base64: (await value.bytes()).toBase64() });
    }
    if (typeof value !== "string" && name !== "each") continue;
    if (fields.has(name))
      throw new ErrandError("invalid", `The form has ${name.slice(0, 100)} twice.`, { field: name });
    fields.set(name, typeof value === "string" ? fieldValue(name, value) : value.name || name);
  }
  if (files.length > 0) fields.set("files", [files, fields.get("files") ?? []].flat());
  return Object.fromEntries(fields);
}

function fieldValue(name: string, text: string): unknown {
  const value =
    name === "each" && /^\s*\[/.test(text) ? (tryParseJson(text) ?? text) : valueOfText(text, FIELDS.get(name));
  requireShallow(value);
  return value;
}
