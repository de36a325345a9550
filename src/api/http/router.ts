import type { TSchema } from "@sinclair/typebox";
import { Elysia, ParseError, ValidationError } from "elysia";
import { ErrandError, shownError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import { readJson } from "./body.ts";
import { errorResponse } from "./errors.ts";
import { requestContextOf } from "./request-context.ts";
import { dropNulls, validationError } from "./validation.ts";

/** Writes an error in one API's shape. `code` is PARSE or VALIDATION if the request never reached its handler. */
export type ErrorFormat = (error: ErrandError, failed: { request: Request; body: unknown; code: unknown }) => Response;

function causeOf(thrown: unknown): unknown {
  if (thrown instanceof ParseError) return thrown.cause;
  if (!(thrown instanceof ValidationError)) return thrown;
  const { customError, valueError, validator, value } = thrown;
  const field = valueError?.path.slice(1).replaceAll("/", ".") || undefined;
  const described = !customError && validationError((validator as TSchema).schema, value);
  const problem = `${customError ?? valueError?.message}.`;
  return described || new ErrandError("invalid", field ? `${field}: ${problem}` : problem, { field });
}

/**
 * The base of every set of routes. It reads each body within the limits, and writes each error. Elysia reads a hook's
 * source to see what it needs, so hooks and handlers take their context apart and never pass it on whole.
 */
export function publicRouter(log: Logger, format: ErrorFormat = errorResponse, readBody = readJson) {
  return new Elysia()
    .onError(({ error, request, body, code, set }) => {
      const response = format(shownError(causeOf(error), log), { request, body, code });
      set.status = response.status;
      return response;
    })
    .onParse(({ request }) => readBody(request))
    .derive(({ request }) => ({ http: requestContextOf(request) }));
}

/** For routes that act for a `caller`. */
export function router(log: Logger, format?: ErrorFormat, readBody?: typeof readJson) {
  return publicRouter(log, format, readBody).derive(({ http }) => ({ caller: http.caller }));
}

interface Schemas {
  body?: TSchema;
  query?: TSchema;
  headers?: TSchema;
  response?: TSchema;
  /** Of a response that is not JSON. */
  mediaType?: string;
  /** The body may also be a multipart form. */
  multipart?: true;
}

/** A route's options. Unknown fields pass unless a schema is closed. With a summary, the route is in /openapi.json. */
export function schemas<const S extends Schemas>(given: S, summary?: string): Omit<S, "mediaType" | "multipart"> {
  const { body, query, headers, response, mediaType } = given;
  const open = (schema?: TSchema): TSchema | undefined => schema && { additionalProperties: true, ...schema };
  return {
    detail: { summary, responses: mediaType && { 200: { description: "Success", content: { [mediaType]: {} } } } },
    // The body has been read by then: this only names its type in the document.
    ...(body && {
      body: open(body),
      parse: given.multipart ? ["json", "formdata"] : "json",
      transform({ body: value }: Schemas) {
        dropNulls(value, body);
      },
    }),
    query: open(query),
    headers,
    // The compiler checks what a handler returns. A stored task must stay readable whatever it holds.
    response: response && { ...response, noValidate: true },
  } as unknown as S;
}
