import { ErrandError, messageOf } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  return (Array.isArray(value) ? value : Object.values(value)).some((inner) => nestsDeeper(inner, levels - 1));
}

function requireSize(bytes: number): void {
  if (bytes > LIMITS.bodyBytes) {
    throw new ErrandError("too-large", `A request body is at most ${LIMITS.bodyBytes} bytes; send large files by URL.`);
  }
}

/** The body as JSON, whatever its Content-Type says. An empty one is `whenEmpty`, if that is given. */
export async function readJson(request: Request, whenEmpty?: unknown): Promise<unknown> {
  requireSize(Number(request.headers.get("content-length")));
  let body: unknown;
  try {
    const text = await request.text();
    requireSize(text.length);
    body = whenEmpty !== undefined && !text.trim() ? whenEmpty : JSON.parse(text);
  } catch (error) {
    if (error instanceof ErrandError) throw error;
    throw new ErrandError("invalid", `The body is not valid JSON: ${messageOf(error)}`, { cause: error });
  }
  if (!nestsDeeper(body, LIMITS.jsonDepth)) return body;
  throw new ErrandError("too-large", `The body nests more than ${LIMITS.jsonDepth} levels deep.`);
}
