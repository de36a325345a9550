import { type Static, Type } from "@sinclair/typebox";
import type { ErrandError } from "../../core/error.ts";
import type { WirePart } from "../../core/message.ts";
import type { JsonSchema } from "../../core/schema.ts";
import { filePart, optional } from "../chat/content.ts";
import { failedTaskOf, statusOf } from "../chat/errors.ts";

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  422: "task_error",
  429: "rate_limit_error",
};

export function errorBody(error: ErrandError): {
  error: { message: string; type: string; param: string | null; code: string; errand?: object };
} {
  const status = statusOf(error);
  const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "server_error");
  const code = error.kind.replaceAll("-", "_");
  return { error: { message: error.message, type, param: error.field ?? null, code, errand: failedTaskOf(error) } };
}

export const Schema = optional(Type.Object({}));

export function outputSchemaOf(type: string | undefined, schema: JsonSchema | undefined): JsonSchema | undefined {
  return type === "json_schema" || type === "json_object" ? (schema ?? { type: "object" }) : undefined;
}

export const FileData = Type.Object({ file_data: Type.String(), filename: optional(Type.String()) });

export function fileDataPart({ file_data, filename }: Static<typeof FileData>, field: string): WirePart {
  return filePart(file_data, field, { filename });
}

export function nowSecs(): number {
  return Math.floor(Date.now() / 1000);
}
