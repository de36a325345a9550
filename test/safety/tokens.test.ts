import { afterAll, expect, test } from "bun:test";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import pino from "pino";
import { createA2a } from "../../src/api/a2a/index.ts";
import { ADAPTER_NAMES, adapterPortRoutes, mainPortRoutes } from "../../src/api/routes.ts";
import { createApp } from "../../src/app.ts";
import { createServer, ErrandError } from "../../src/index.ts";
import { readSettings, withDefaults } from "../../src/read-settings.ts";
import { runErrand, tempDir } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { grpcStatus } from "./grpc.ts";
import { rawRequest } from "./raw-http.ts";
import { clientOf, EVERY_PORT, MCP_ACCEPT, sendsOf, startScripted, TOKENS } from "./support.ts";

const errand = await startScripted({
  ...EVERY_PORT,
  A2A_TOKEN: "token-of-all",
  TOKENS: `${TOKENS}, ada = token-of-ada-too==`,
  LOG_LEVEL: "debug",
});
afterAll(() => errand.stop());
const statusWith = async (headers) => (await rawRequest(errand.url, { path: "/tasks", headers })).status;

/** A route that is not listed here must refuse a caller with no token. */
const PUBLIC = [
  "/",
  "/console/assets/:name",
  "/healthz",
  "/readyz",
  "/.well-known/jwks.json",
  "/.well-known/oauth-protected-resource",
  "/.well-known/oauth-protected-resource/mcp",
  ...["", "/a2a", "/a2a/v1"].map((base) => `${base}/.well-known/agent-card.json`),
];

/** The routers' own tables, by port. */
async function routeTables() {
  const settings = withDefaults(readSettings({}, { taskMode: "tools", dataDir: tempDir() }));
  await using app = await createApp({
    settings,
    env: { HOME: tempDir() },
    log: pino({ level: "silent" }),
    role: "server",
  });
  const deps = { ...app, a2a: await createA2a({ ...app, records: app.store.records }) };
  await deps.a2a.close();
  return [
    ["http", mainPortRoutes(deps).routes],
    ...ADAPTER_NAMES.map((name) => [name, adapterPortRoutes(name, deps).routes]),
  ];
}

test("every route of every port needs a token, but for the public ones", async () => {
  const open = new Set();
  for (const [port, routes] of await routeTables()) {
    expect(routes.length).toBeGreaterThan(3);
    for (const { path } of routes) {
      for (const method of ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"]) {
        for (const headers of [{}, { authorization: "Bearer token-of-nobody" }]) {
          const { status, head } = await rawRequest(errand.urls[port], {
            method,
            path: path.replace(/:\w+|\*/g, "x"),
            headers,
          });
          if (status === 401) expect(head).toMatch(/^www-authenticate: Bearer/im);
          else open.add(`${method} ${path}`);
        }
      }
    }
  }
  expect([...open].sort()).toEqual(PUBLIC.flatMap((path) => [`GET ${path}`, `HEAD ${path}`]).sort());
});

test("every route that can take a body reads it within the limits", async () => {
  const headers = { authorization: "Bearer token-of-ada", "content-type": "text/plain", "content-length": 2 ** 30 };
  for (const [port, routes] of await routeTables()) {
    for (const { method, path } of routes.filter(({ method }) => method !== "GET")) {
      const request = { method: method === "ALL" ? "PUT" : method, path: path.replace(/:\w+|\*/g, "x"), headers };
      expect([method, path, (await rawRequest(errand.urls[port], request)).status]).toEqual([method, path, 413]);
    }
  }
});

test("every gRPC method needs a token", async () => {
  for (const { path } of Object.values(A2AService)) {
    expect([path, await grpcStatus(errand.urls.grpc, path.split("/")[2])]).toEqual([path, "UNAUTHENTICATED"]);
  }
  const headers = { authorization: "Bearer token-of-ada" };
  expect(await grpcStatus(errand.urls.grpc, "ListTasks", { headers })).toBe("OK");
});

test("no spelling of a path or Host makes a guarded route pass for a public one", async () => {
  const paths = [
    ...["/healthz/../metrics", "/metrics/../healthz", "/metrics/%2e%2e/healthz", "/metrics?/healthz", "/metrics#/../"],
    ...["//metrics", "/console/assets/..%2f..%2fmetrics", "/metrics\\..\\healthz", `${errand.url}/metrics`],
    ...["/a2a/v1/tasks/../.well-known/agent-card.json", "/tasks/.."],
  ];
  const hosts = ["x/healthz?", "x/healthz#", "x?", "x#", "x/metrics?", "", undefined];
  const requests = [
    ...paths.map((path) => ({ path })),
    // A router that skips a host of the usual length would start reading the path inside the query.
    ...["a", "ab"].map((host) => ({ path: "/?x/metrics", headers: { host } })),
    ...hosts.flatMap((host) => ["/metrics", "/healthz"].map((path) => ({ path, headers: { host } }))),
  ];
  for (const request of requests) {
    const { status, body } = await rawRequest(errand.url, request);
    expect([request, status < 500, /errand_queue_depth|"tasks"|^\[/.test(body)]).toEqual([request, true, false]);
  }
});

test("a short Host, as a proxy or a service's name gives, is served like any other", async () => {
  const headers = { host: "app", authorization: "Bearer token-of-all", "content-type": "application/json" };
  const send = (path, body) =>
    rawRequest(errand.url, { method: body && "POST", path, headers, body: JSON.stringify(body) });
  expect(JSON.parse((await send("/.well-known/agent-card.json")).body).url).toBe("http://app/a2a");
  expect((await send("/v1/responses", { input: "short host" })).body).toContain("short host");

  // Leaving is still noticed, and on this route it cancels the task.
  const client = clientOf(errand, "token-of-all");
  const leave = new AbortController();
  const body = JSON.stringify({ input: "hang" });
  errand.fetch("/v1/responses", { method: "POST", headers, body, signal: leave.signal }).catch(() => {});
  const { id } = await until(async () => (await client.get("/tasks?status=running"))[0]);
  leave.abort();
  expect((await client.ended(id)).status).toBe("canceled");
});

test("a token is taken whole, from either header and from nowhere else", async () => {
  expect(await statusWith({ authorization: "bearer  token-of-all" })).toBe(200);
  expect(await statusWith({ "x-api-key": "token-of-ben", host: "errand.test", via: "proxy" })).toBe(200);
  for (const wrong of [
    "Bearer",
    "Bearer token-of-al",
    "Bearer token-of-alll",
    "Bearer TOKEN-OF-ALL",
    "token-of-all",
    "Bearer ada",
  ]) {
    expect([wrong, await statusWith({ authorization: wrong })]).toEqual([wrong, 401]);
  }
  expect((await fetch(`${errand.url}/tasks?access_token=token-of-all`)).status).toBe(401);
});

test("two tokens with one name are one caller, so a token can be replaced without a gap", async () => {
  const id = await clientOf(errand, "token-of-ada").submit("hello");
  expect((await clientOf(errand, "token-of-ada-too==").ended(id)).output).toBe("hello");
  expect((await errand.fetch(`/tasks/${id}`)).status).toBe(404);
});

test("no token, right or wrong, reaches the log, a reply or the data folder", async () => {
  let replies = "";
  for (const token of ["token-of-ada", "token-of-nobody"]) {
    const client = clientOf(errand, token);
    for (const [path, body] of sendsOf("throw it broke")) {
      for (const sent of [body, [body]]) replies += await (await client.post(path, sent, MCP_ACCEPT)).text();
    }
    for (const path of [
      "/.well-known/agent-card.json",
      "/a2a/v1/extendedAgentCard",
      "/metrics",
      "/console/api/overview",
    ]) {
      replies += await (await client.fetch(path)).text();
    }
  }
  const stored = await Bun.$`cat ${errand.dataDir}/errand.db*`.text();
  expect(errand.log()).toContain("A task finished");
  for (const text of [replies, stored]) expect(text).toContain("it broke");
  for (const text of [errand.log(), replies, stored]) expect(text).not.toContain("token-of-");
});

test.each([
  [{ TOKENS: "ada=one,s3cret" }, "entry 2 is not NAME=TOKEN"],
  [{ TOKENS: "ada=s3cret", A2A_TOKEN: "s3cret" }, "the same token"],
  [{ A2A_TOKEN: "s3crét" }, "printable ASCII"],
  [{ JWKS_URL: "http://127.0.0.1:1/" }, "ERRAND_JWT_AUDIENCE together"],
])("%j stops start-up, and no token is shown", async (settings, cause) => {
  const { code, stderr } = await runErrand(["serve", "--port", "0"], { settings: { TASK_MODE: "tools", ...settings } });
  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stderr).not.toContain("s3cr");
});

test("a host's validator lets in only by true or a name, and what it throws is not logged", async () => {
  const verdicts = {
    yes: () => true,
    named: async () => "ada",
    no: () => false,
    empty: () => "",
    record: () => ({ id: 7 }),
    throws: (token) => Promise.reject(new Error(`bad ${token}`)),
    down: () => Promise.reject(new ErrandError("unavailable", "The directory is down.")),
  };
  let log = "";
  await using server = createServer({
    taskMode: "tools",
    dataDir: tempDir(),
    logger: pino({ level: "debug" }, { write: (line) => (log += line) }),
    tokenValidator: (token) => verdicts[token.slice("s3cret-".length)](token),
  });
  const statuses = {};
  for (const name in verdicts) {
    const headers = { authorization: `Bearer s3cret-${name}` };
    statuses[name] = (await server.fetch(new Request("http://localhost/tasks", { headers }))).status;
  }
  expect(statuses).toEqual({ yes: 200, named: 200, no: 401, empty: 401, record: 500, throws: 401, down: 503 });
  expect(log).toContain("tokenValidator must return");
  expect(log).not.toContain("s3cret");
});
