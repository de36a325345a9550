import { join } from "node:path";
import { startErrand } from "../support/errand.ts";

const LOOPBACK = "127.0.0.1:0";
export const EVERY_PORT = Object.fromEntries(
  ["A2A", "OPENAI", "ANTHROPIC", "MCP", "GRPC"].map((api) => [`${api}_ADDR`, LOOPBACK]),
);
export const SCRIPTED = { TASK_MODE: "tools", HEADLESS_SCRIPT: join(import.meta.dir, "script.ts"), CONCURRENCY: 8 };
export const TOKENS = "ada=token-of-ada,ben=token-of-ben";
export const MCP_ACCEPT = { accept: "application/json, text/event-stream" };

/** Errand with no browser, running script.ts for tasks. */
export const startScripted = (settings = {}, options = {}) => startErrand({ ...SCRIPTED, ...settings }, options);

/** The task API as one caller, or as the anonymous one. */
export function clientOf(errand, token) {
  const auth = token ? { authorization: `Bearer ${token}` } : {};
  const fetch = (path, init = {}) => errand.fetch(path, { ...init, headers: { ...auth, ...init.headers } });
  const post = (path, body, headers) => errand.post(path, body, { ...auth, ...headers });
  const get = async (path) => (await fetch(path)).json();
  const submit = async (task, more) => {
    const response = await post("/tasks", { task, ...more });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()).id;
  };
  const ended = async (id) => {
    await (await fetch(`/tasks/${id}/events`)).text();
    return await get(`/tasks/${id}`);
  };
  const cancel = (id) => fetch(`/tasks/${id}`, { method: "DELETE" });
  return { fetch, post, get, submit, ended, cancel, run: async (task, more) => ended(await submit(task, more)) };
}

export const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });

/** For each way in over HTTP, the path and body that run `text` as a task, whole or as a stream. */
export function sendsOf(text, stream = false) {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const oldMessage = { messageId: crypto.randomUUID(), role: "user", parts: [{ kind: "text", text }] };
  const messages = [{ role: "user", content: text }];
  const call = { name: "run_browser_task", arguments: { task: text }, _meta: { progressToken: 1 } };
  return [
    ["/a2a", rpc(stream ? "message/stream" : "message/send", { message: oldMessage })],
    ["/a2a/v1", rpc(stream ? "SendStreamingMessage" : "SendMessage", { message })],
    [`/a2a/v1/message:${stream ? "stream" : "send"}`, { message }],
    ["/v1/chat/completions", { messages, stream }],
    ["/v1/responses", { input: text, stream }],
    ["/v1/messages", { messages, stream, thinking: { type: "enabled" } }],
    ["/mcp", rpc("tools/call", call)],
  ];
}

export async function metric(client, name) {
  const text = await (await client.fetch("/metrics")).text();
  return Number(new RegExp(`^errand_${name} (.*)$`, "m").exec(text)[1]);
}
