import { type AnyElysia, Elysia } from "elysia";
import { shownError } from "../../core/error.ts";
import { QUESTION_ID_KEY } from "../../core/message.ts";
import type { RemoteStatus } from "../../core/remote.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { sentFilePart } from "../files.ts";
import type { ApiDeps } from "../http/deps.ts";
import { errorResponse } from "../http/errors.ts";
import type { RequestContext } from "../http/request-context.ts";
import { publicRouter, router, schemas } from "../http/router.ts";
import { eventStream } from "../http/sse.ts";
import { toSubmission } from "../task-request.ts";
import { assetResponse } from "./assets.ts";
import { listFeed, taskFeed } from "./feeds.ts";
import { ContextBody, ControlBody, ListBody, ProfileBody, RunAgainBody, SendBody, TaskBody } from "./requests.ts";
import type { Overview } from "./wire.ts";

const ORIGIN = { api: "console" } as const;

export interface ConsoleDeps extends ApiDeps {
  remotes(): RemoteStatus[];
  /** A host program runs the tasks. */
  ownRunner?: boolean;
}

function overview({ settings, remotes, ownRunner }: ConsoleDeps, baseUrl: string, tools: RegisteredTool[]): Overview {
  return {
    name: settings.name,
    baseUrl,
    model: settings.model,
    scripted: Boolean(settings.headlessScript || ownRunner),
    mode: settings.taskMode,
    defaultProfile: settings.taskProfile,
    offeredProfiles: settings.offeredProfiles,
    tools: tools.map(({ name, description, source, input }) => ({ name, description, source, input })),
    remotes: remotes(),
  };
}

function feed(http: RequestContext, open: (signal: AbortSignal) => AsyncIterable<unknown>): Response {
  return eventStream(http, async function* (signal) {
    try {
      for await (const data of open(signal)) yield { data };
    } catch (error) {
      // It is too late for a status, so what the response would have held goes in the stream.
      if (!signal.aborted) yield { event: "error", data: await errorResponse(shownError(error, http.deps.log)).text() };
    }
  });
}

/** The console's page, and the routes that it reads and acts through. */
export function consoleRoutes(deps: ConsoleDeps): AnyElysia {
  const { service, log } = deps;
  const page = publicRouter(log)
    .get("/", ({ request }) => assetResponse(request, "index.html"))
    .get("/console/assets/:name", ({ request, params }) => assetResponse(request, params.name));
  // Ids travel in bodies: a context's id is any text that its caller chose, which a path could not always hold.
  const api = router(log)
    .get("/console/api/overview", async ({ http, caller }) =>
      overview(deps, http.baseUrl, await service.toolsOf(caller)),
    )
    .get("/console/api/contexts", ({ caller }) => service.contexts(caller))
    .post(
      "/console/api/watch-tasks",
      ({ caller, http, body }) => feed(http, (signal) => listFeed(service, caller, body, signal)),
      schemas({ body: ListBody }),
    )
    .post(
      "/console/api/watch-task",
      async ({ caller, http, body }) => {
        const task = await service.get(caller, body.id);
        return feed(http, (signal) => taskFeed(service, task, signal));
      },
      schemas({ body: TaskBody }),
    )
    .post(
      "/console/api/watch-screen",
      ({ caller, http, body }) => feed(http, (signal) => service.watchScreen(caller, body.contextId, signal)),
      schemas({ body: ContextBody }),
    )
    .post(
      "/console/api/send",
      async ({ caller, body }) => {
        const {
          text,
          messageId: id = crypto.randomUUID(),
          contextId,
          taskId,
          questionId,
          rows,
          approveAll,
          ...options
        } = body;
        const work = rows && /^[\w.-]+$/.test(text.trim()) ? { tool: text.trim() } : { task: text };
        const sent = toSubmission(
          { ...work, each: rows?.name, ...options },
          rows ? [sentFilePart(rows, 0)] : [],
          ORIGIN,
        );
        const metadata = questionId ? { [QUESTION_ID_KEY]: questionId } : undefined;
        const message = { ...sent.message, id, contextId, taskId, metadata };
        if (approveAll) message.parts = [{ kind: "data", data: { approve: "all" } }];
        const deduplicate = { key: ["console", id, body], fingerprint: id, reuse: () => true };
        return { id: (await service.submit(caller, { ...sent, message, deduplicate, keepContext: true })).id };
      },
      schemas({ body: SendBody }),
    )
    .post(
      "/console/api/run-again",
      async ({ caller, body: { id, includeUnknown } }) => ({
        id: (await service.runAgain(caller, id, { includeUnknown, origin: ORIGIN })).id,
      }),
      schemas({ body: RunAgainBody }),
    )
    .post(
      "/console/api/control",
      async ({ caller, http, body }) => {
        http.keepOpen();
        for (const command of body.commands) await service.controlScreen(caller, body.contextId, command);
        return {};
      },
      schemas({ body: ControlBody }),
    )
    .post(
      "/console/api/save-profile",
      ({ caller, body }) => service.saveProfile(caller, body.contextId, body.name).then((omitted) => ({ omitted })),
      schemas({ body: ProfileBody }),
    );
  return new Elysia().use([page, api]);
}
