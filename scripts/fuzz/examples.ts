/** A valid request. `@NAME@` stands for something that exists on the server when the request is sent. */
export interface Example {
  api: string;
  method: string;
  path: string;
  headers?: Record<string, string>;
  body?: unknown;
}

const text = { text: "save a.txt" };
const call = (tool: string, args: object): object => ({ data: { tool, args } });
const schema = { type: "object", properties: { a: { type: "string", pattern: "^a" } }, required: ["a"] };
const [task, waiting] = [{ id: "@DONE@" }, { id: "@WAITING@" }];

const message = (parts: object[], more: object = {}): object => ({
  message: { messageId: "m", role: "ROLE_USER", parts, contextId: "c", metadata: { "errand/depth": 1 }, ...more },
  configuration: { historyLength: 2, acceptedOutputModes: ["text/plain"], returnImmediately: false },
  metadata: { outputSchema: schema },
});
const file = { raw: "aGk=", filename: "a.txt", mediaType: "text/plain" };
const webhook = { id: "w", url: "@URL@", token: "t", authentication: { scheme: "Bearer", credentials: "c" } };
const config = { taskId: "@DONE@", id: "w" };
const query = { contextId: "c", status: "TASK_STATE_COMPLETED", pageSize: 2, historyLength: 1, includeArtifacts: true };

/** By operation, for JSON-RPC and gRPC. */
export const A2A_PARAMS: [string, object][] = [
  ["SendMessage", message([text, file, { data: { a: [1] } }])],
  ["SendMessage", message([text, { url: "@URL@", filename: "b.html" }])],
  ["SendMessage", message([call("fuzz.echo", { value: { a: 1 } })])],
  ["SendMessage", message([text], { taskId: "@WAITING@", contextId: undefined, referenceTaskIds: ["@DONE@"] })],
  ["SendStreamingMessage", { ...message([text]), configuration: { taskPushNotificationConfig: webhook } }],
  ["GetTask", { ...task, historyLength: 1 }],
  ["ListTasks", { ...query, statusTimestampAfter: "2020-01-01T00:00:00Z", pageToken: "" }],
  ["CancelTask", waiting],
  ["SubscribeToTask", waiting],
  ["CreateTaskPushNotificationConfig", { ...webhook, ...config }],
  ["GetTaskPushNotificationConfig", config],
  ["ListTaskPushNotificationConfigs", { taskId: "@DONE@", pageSize: 1, pageToken: "" }],
  ["DeleteTaskPushNotificationConfig", config],
  ["GetExtendedAgentCard", { tenant: "" }],
];

const oldParts = [
  { kind: "text", ...text },
  { kind: "file", file: { bytes: "aGk=", name: "a.txt", mimeType: "text/plain" } },
  { kind: "data", data: { a: 1 } },
];
const oldMessage = { kind: "message", messageId: "m", role: "user", parts: oldParts, contextId: "c" };
const oldWebhook = { ...webhook, authentication: { schemes: ["Bearer"], credentials: "c" } };
const oldConfig = { ...task, pushNotificationConfigId: "w" };
const OLD_A2A_PARAMS: [string, object][] = [
  ["message/send", { message: oldMessage, configuration: { blocking: true, historyLength: 1 } }],
  ["message/stream", { message: oldMessage, configuration: { pushNotificationConfig: oldWebhook } }],
  ["tasks/get", task],
  ["tasks/cancel", waiting],
  ["tasks/resubscribe", task],
  ["tasks/pushNotificationConfig/set", { taskId: "@DONE@", pushNotificationConfig: oldWebhook }],
  ["tasks/pushNotificationConfig/get", oldConfig],
  ["tasks/pushNotificationConfig/list", task],
  ["tasks/pushNotificationConfig/delete", oldConfig],
];

const BROWSER_CALLS: [string, object][] = [
  ["open", { url: "@URL@" }],
  ["snapshot", { full: true, find: "Name" }],
  ["fill", { target: "css=input", value: "Ada" }],
  ["press", { key: "Shift+Tab" }],
  ["read", { page: 1 }],
];

export const MCP_HEADERS = { accept: "application/json, text/event-stream" };
export const MCP_HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "f", version: "1" } };
const MCP_PARAMS: [string, object][] = [
  ["tools/list", {}],
  ["tools/call", { name: "run_browser_task", arguments: { task: "save a.txt" }, _meta: { progressToken: 1 } }],
  ["tools/call", { name: "fuzz_echo", arguments: { value: [1] } }],
];

const chat = (...content: object[]): object[] => [
  { role: "user", content: "hello" },
  { role: "assistant", content: "hi" },
  { role: "user", content },
];
const dataUrl = "data:image/png;base64,aGk=";
const completion = {
  model: "errand",
  messages: chat({ type: "text", ...text }, { type: "image_url", image_url: { url: dataUrl } }),
  stream_options: { include_usage: true },
};
const response = {
  input: chat({ type: "input_text", ...text }, { type: "input_file", file_data: dataUrl, filename: "a.png" }),
  instructions: "Be brief",
  previous_response_id: "resp_@DONE@_0",
  metadata: { a: "b" },
};
const anthropic = {
  system: [{ type: "text", text: "Be brief" }],
  messages: chat(
    { type: "text", ...text },
    { type: "document", title: "a", source: { type: "base64", data: "aGk=", media_type: "text/plain" } },
  ),
  thinking: { type: "enabled" },
};
const narrowed = { mode: "chat", policy: { allow_shell: false, domain_allowlist: [] }, wall_clock_secs: 5 };

export const rpc = (method: string, params: object): object => ({ jsonrpc: "2.0", id: 1, method, params });

type Row = [request: string, body?: unknown, headers?: Record<string, string>];

const configs = "/a2a/v1/tasks/@DONE@/pushNotificationConfigs";
const BY_API: Record<string, Row[]> = {
  "A2A 0.3": OLD_A2A_PARAMS.map((row) => ["POST /a2a", rpc(...row)]),
  "A2A 1.0": A2A_PARAMS.map((row) => ["POST /a2a/v1", rpc(...row), { "a2a-version": "1.0" }]),
  "A2A HTTP+JSON": [
    ["GET /.well-known/agent-card.json"],
    ["POST /a2a/v1/message:send", message([text, file])],
    ["POST /message:stream", message([call("fuzz.echo", { value: "a" })])],
    [`GET /a2a/v1/tasks?${new URLSearchParams(query as never)}&pageToken=`],
    ["GET /a2a/v1/tasks/@DONE@?historyLength=1"],
    ["POST /a2a/v1/tasks/@WAITING@:cancel"],
    ["GET /a2a/v1/tasks/@WAITING@:subscribe"],
    [`POST ${configs}`, webhook],
    [`DELETE ${configs}/w`],
  ],
  "browser tools": BROWSER_CALLS.map(([name, args]) => [
    "POST /message:send",
    { message: { messageId: "m", role: "ROLE_USER", contextId: "page", parts: [call(`browser.${name}`, args)] } },
  ]),
  "task API": [
    ["POST /tasks", { task: "save a.txt", context_id: "c", ...narrowed, token_budget: 9, idempotent: true }],
    ["POST /tasks", { task: "a", output_schema: schema, save_profile_as: "p", end_session: true, profile: null }],
    ["GET /tasks?status=succeeded&limit=2&context_id=c"],
    ["GET /tasks/@DONE@"],
    ["GET /tasks/@DONE@/events"],
    ["GET /tasks/@WAITING@/events"],
    ["GET /tasks/@DONE@/artifacts/a.txt", undefined, { range: "bytes=1-2" }],
    ["POST /tasks/@WAITING@/input", text],
    ["DELETE /tasks/@WAITING@"],
    ["POST /session/close", { context_id: "other" }],
    ...["tools", "metrics", "openapi.json", "readyz"].map((path): Row => [`GET /${path}`]),
  ],
  OpenAI: [
    ["POST /v1/chat/completions", { ...completion, stream: true }],
    ["POST /v1/chat/completions", { ...completion, response_format: { type: "json_schema", json_schema: { schema } } }],
    ["POST /v1/responses", response],
    ["POST /v1/responses", { ...response, stream: true }],
    ["GET /v1/models"],
  ],
  Anthropic: [
    ["POST /v1/messages", anthropic],
    ["POST /v1/messages", { ...anthropic, stream: true, output_config: { format: { schema } } }],
  ],
  MCP: [
    ["POST /mcp", rpc("initialize", MCP_HELLO), MCP_HEADERS],
    ["GET /mcp", undefined, MCP_HEADERS],
    ...MCP_PARAMS.map((row): Row => ["POST /mcp?client=f", rpc(...row), MCP_HEADERS]),
    ...MCP_PARAMS.map((row): Row => ["POST /mcp", rpc(...row), { ...MCP_HEADERS, "mcp-session-id": "@SESSION@" }]),
  ],
  console: [
    ["GET /console/assets/icon.svg"],
    ["GET /console/api/contexts"],
    ["POST /console/api/watch-tasks", { limit: 2, contextId: "c", states: ["failed"] }],
    ["POST /console/api/watch-task", task],
    ["POST /console/api/watch-screen", { contextId: "page" }],
    ["POST /console/api/send", { ...text, contextId: "c" }],
    ["POST /console/api/control", { contextId: "c", commands: [{ type: "release" }, { type: "key", key: "a" }] }],
    ["POST /console/api/save-profile", { contextId: "c", name: "p" }],
  ],
};

export const EXAMPLES: Example[] = Object.entries(BY_API).flatMap(([api, rows]) =>
  rows.map(([request, body, headers]) => {
    const [method, path] = request.split(" ") as [string, string];
    return { api, method, path, headers, body };
  }),
);
