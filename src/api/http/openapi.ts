import { toOpenAPISchema } from "@elysiajs/openapi/openapi";
import { Type } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import { isPublicPath } from "./with-auth.ts";

const ErrorBody = Type.Object({
  error: Type.Object({ code: Type.Integer(), status: Type.String(), message: Type.String() }),
});
const ERROR_RESPONSE = { description: "An error", content: { "application/json": { schema: ErrorBody } } };

export function openApiDocument(app: AnyElysia, info: { title: string; version: string }, baseUrl: string): Response {
  const paths: Record<string, Record<string, object>> = {};
  const generated = toOpenAPISchema(app, { staticFile: false, methods: ["all"] }).paths;
  for (const [template, operations] of Object.entries(generated)) {
    // The router takes the colon of `/message:send` for a parameter.
    const path = template.replace(/(?<=\w)\{(\w+)\}/, ":$1");
    for (const [method, operation] of Object.entries(operations as Record<string, Record<string, object>>)) {
      if (!operation.summary) continue;
      const responses = { 200: { description: "Success" }, ...operation.responses, default: ERROR_RESPONSE };
      paths[path] ??= {};
      paths[path][method] = {
        ...operation,
        responses,
        ...(path !== template && { parameters: [] }),
        ...(method === "get" && isPublicPath(path) && { security: [] }),
      };
    }
  }
  const document = {
    openapi: "3.1.0",
    info,
    servers: [{ url: baseUrl }],
    security: [{ bearer: [] }],
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    paths,
  };
  // These two keywords of a schema are Elysia's own.
  const json = JSON.stringify(document, (key, value) =>
    key === "noValidate" || (key === "error" && typeof value === "string") ? undefined : value,
  );
  return new Response(json, { headers: { "content-type": "application/json" } });
}
