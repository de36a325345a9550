import type { TObject } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import type { JsonSchema } from "../../core/schema.ts";
import { isPublicPath } from "./with-auth.ts";

interface RouteShapes {
  body?: JsonSchema;
  query?: TObject;
  reply?: JsonSchema;
  replyType?: string;
}

const ERROR = {
  type: "object",
  properties: {
    error: {
      type: "object",
      properties: { code: { type: "integer" }, status: { type: "string" }, message: { type: "string" } },
    },
  },
};

/** A route's options: its handler reads the body itself, and this is what /openapi.json says of it. */
export function described(summary: string, shapes: RouteShapes = {}): { parse: "none"; detail: object } {
  const { body, query, reply = {}, replyType = "application/json" } = shapes;
  const detail = {
    summary,
    parameters: Object.entries(query?.properties ?? {}).map(([name, schema]) => ({ name, in: "query", schema })),
    requestBody: body && { content: { "application/json": { schema: body } } },
    responses: {
      200: { description: "Success", content: { [replyType]: { schema: reply } } },
      default: { description: "An error", content: { "application/json": { schema: ERROR } } },
    },
  };
  return { parse: "none", detail };
}

/** Made from the routes that are `described`. */
export function openApiDocument(app: AnyElysia, info: { title: string; version: string }, baseUrl: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const { method, path, hooks } of app.routes) {
    if (!hooks.detail?.summary) continue;
    const inPath = [...path.matchAll(/\/:(\w+)/g)].map(([, name]) => ({
      name,
      in: "path",
      required: true,
      schema: { type: "string" },
    }));
    const operation = {
      ...hooks.detail,
      parameters: [...inPath, ...(hooks.detail.parameters ?? [])],
      ...(method === "GET" && isPublicPath(path) && { security: [] }),
    };
    const template = path.replace(/\/:(\w+)/g, "/{$1}");
    paths[template] = { ...paths[template], [method.toLowerCase()]: operation };
  }
  return {
    openapi: "3.1.0",
    info,
    servers: [{ url: baseUrl }],
    security: [{ bearer: [] }],
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    paths,
  };
}
