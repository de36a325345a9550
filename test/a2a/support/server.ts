import { join } from "node:path";
import { startErrand } from "../../support/errand.ts";

/** Errand with no browser, running script.ts for tasks and serving tools.ts. */
export function startAgent(settings = {}, options = {}) {
  const [HEADLESS_SCRIPT, TOOLS] = ["script.ts", "tools.ts"].map((name) => join(import.meta.dir, name));
  return startErrand({ TASK_MODE: "tools", HEADLESS_SCRIPT, TOOLS, CONCURRENCY: 8, ...settings }, options);
}

export const V1 = { "a2a-version": "1.0" };

export function message(text, more = {}) {
  return { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }], ...more };
}

export function oldMessage(text, more = {}) {
  return { kind: "message", messageId: crypto.randomUUID(), role: "user", parts: [{ kind: "text", text }], ...more };
}

export function envelope(method, params) {
  return { jsonrpc: "2.0", id: 1, method, params };
}

/** A JSON-RPC call, in the version that the method's name belongs to. */
export async function rpc(errand, method, params, headers = {}) {
  const [path, version] = method.includes("/") ? ["/a2a", {}] : ["/a2a/v1", V1];
  return await (await errand.post(path, envelope(method, params), { ...version, ...headers })).json();
}

/** The events of a response, as `{id, data}`. */
export async function* events(response) {
  let text = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (text + chunk).split("\n\n");
    text = blocks.pop();
    for (const block of blocks) {
      const data = /^data: (.*)$/m.exec(block)?.[1];
      if (data) yield { id: /^id: (.*)$/m.exec(block)?.[1], data: JSON.parse(data) };
    }
  }
}

/** Reads a stream up to the first item that fits, and leaves it open. */
export async function readUntil(stream, fits) {
  const seen = [];
  for (let next = await stream.next(); !next.done; next = await stream.next()) {
    seen.push(next.value);
    if (fits(next.value)) return seen;
  }
  throw new Error(`The stream ended after ${JSON.stringify(seen)}`);
}
