import type { Static, TSchema } from "@sinclair/typebox";
import { type AnyElysia, Elysia } from "elysia";
import { ErrandError } from "../../core/error.ts";
import { textMessage } from "../../core/message.ts";
import type { RemoteStatus } from "../../core/remote.ts";
import type { Caller } from "../../core/task.ts";
import { readJson } from "../http/body.ts";
import type { ApiDeps } from "../http/deps.ts";
import { errorResponse } from "../http/errors.ts";
import { baseUrlOf, callerOf, keepOpen } from "../http/request-context.ts";
import { eventStream } from "../http/sse.ts";
import { assetResponse } from "./assets.ts";
import { listFeed, taskFeed } from "./feeds.ts";
import {
  ContextRequest,
  ControlRequest,
  checked,
  ListRequest,
  ProfileRequest,
  SendRequest,
  TaskRequest,
} from "./requests.ts";
import type { Overview } from "./wire.ts";

export interface ConsoleDeps extends ApiDeps {
  remotes(): RemoteStatus[];
  /** A host program runs the tasks. */
  ownRunner?: boolean;
}

function overview({ service, settings, remotes, ownRunner }: ConsoleDeps, request: Request): Overview {
  return {
    name: settings.name,
    baseUrl: baseUrlOf(request),
    model: settings.model,
    scripted: Boolean(settings.headlessScript || ownRunner),
    mode: settings.taskMode,
    tools: service.tools().map(({ name, description, source, input }) => ({ name, description, source, input })),
    remotes: remotes(),
  };
}

function feed(request: Request, open: (signal: AbortSignal) => AsyncIterable<unknown>): Response {
  return eventStream(request, async function* (signal) {
    try {
      for await (const data of open(signal)) yield { data };
    } catch (error) {
      if (!(error instanceof ErrandError)) throw error;
      // It is too late for a status, so what the response would have held goes in the stream.
      yield { event: "error", data: await errorResponse(error).text() };
    }
  });
}

/** The console's page, and the routes that it reads and acts through. */
export function consoleRoutes(deps: ConsoleDeps): AnyElysia {
  const { service } = deps;
  const routes = new Elysia({ detail: { hide: true } })
    .get("/", ({ request }) => assetResponse(request, "index.html"))
    .get("/console/assets/:name", ({ request, params }) => assetResponse(request, params.name))
    .get("/console/api/overview", ({ request }) => overview(deps, request))
    .get("/console/api/contexts", ({ request }) => service.contexts(callerOf(request)));

  // Ids travel in bodies: a context's id is any text that its caller chose, which a path could not always hold.
  function post<Schema extends TSchema>(
    name: string,
    schema: Schema,
    handle: (caller: Caller, body: Static<Schema>, request: Request) => unknown,
  ): void {
    routes.post(
      `/console/api/${name}`,
      async ({ request }) => (await handle(callerOf(request), checked(schema, await readJson(request)), request)) ?? {},
      { parse: "none" },
    );
  }

  post("watch-tasks", ListRequest, (caller, { limit, contextId, states }, request) =>
    feed(request, (signal) => listFeed(service, caller, { limit, contextId, states }, signal)),
  );
  post("watch-task", TaskRequest, async (caller, { id }, request) => {
    const task = await service.get(caller, id);
    return feed(request, (signal) => taskFeed(service, task, signal));
  });
  post("watch-screen", ContextRequest, (caller, { contextId }, request) =>
    feed(request, (signal) => service.watchScreen(caller, contextId, signal)),
  );
  post("send", SendRequest, async (caller, { text, contextId, taskId }) => {
    const message = { ...textMessage("user", text), contextId, taskId };
    const { id } = await service.submit(caller, { message, keepContext: true });
    return { id };
  });
  post("control", ControlRequest, async (caller, { contextId, commands }, request) => {
    keepOpen(request);
    for (const command of commands) await service.controlScreen(caller, contextId, command);
  });
  post("save-profile", ProfileRequest, (caller, { contextId, name }) => service.saveProfile(caller, contextId, name));
  return routes;
}
