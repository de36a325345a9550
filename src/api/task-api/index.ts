import { Type } from "@sinclair/typebox";
import { type AnyElysia, Elysia } from "elysia";
import { ErrandError } from "../../core/error.ts";
import { QUESTION_ID_KEY, textMessage } from "../../core/message.ts";
import { sideWorkspaceId } from "../../core/workspace.ts";
import { fileResponse } from "../artifacts.ts";
import { router, schemas } from "../http/router.ts";
import { eventStream, lastEventSeq } from "../http/sse.ts";
import { requestOrigin } from "../origin.ts";
import { statesWith, TaskView, toView } from "../task-view.ts";
import { taskFrames } from "./events.ts";
import { CloseSession, DeleteQuery, ListQuery, Retry, TaskInput, ToolList } from "./schemas.ts";
import { submitRoute, type TaskApiDeps } from "./submit.ts";
import { parseTime } from "./time-range.ts";
import { readTrace, TraceView, toTraceView } from "./trace.ts";

const DEFAULT_PAGE_SIZE = 50;

function suggestPurge(error: unknown): never {
  if (!(error instanceof ErrandError && error.kind === "not-cancelable")) throw error;
  throw new ErrandError(error.kind, `${error.message} To delete it and its files, add ?purge=true.`);
}

export function taskApiRoutes(deps: TaskApiDeps): AnyElysia {
  return new Elysia().use([submitRoute(deps), taskRoutes(deps)]);
}

function taskRoutes({ service, log, webhooks }: TaskApiDeps): AnyElysia {
  return router(log)
    .get(
      "/tasks",
      async ({ caller, http, query, set }) => {
        const { status, context_id: contextId, limit = DEFAULT_PAGE_SIZE, cursor } = query;
        const states = status && statesWith(status);
        const page = await service.list(caller, {
          states,
          contextId,
          cursor,
          limit: Number(limit),
          search: query.q?.trim(),
          updatedSince: parseTime("since", query.since),
          updatedUntil: parseTime("until", query.until),
        });
        const next = page.nextCursor && new URLSearchParams({ ...query, cursor: page.nextCursor });
        if (next) set.headers.link = `<${http.baseUrl}/tasks?${next}>; rel="next"`;
        set.headers["x-total-count"] = page.total;
        return page.tasks.map(toView);
      },
      schemas({ query: ListQuery, response: Type.Array(TaskView) }, "List the caller's tasks, newest change first"),
    )
    .get(
      "/tasks/:id",
      async ({ caller, params }) => toView(await service.getBrief(caller, params.id)),
      schemas({ response: TaskView }, "Read a task"),
    )
    .delete(
      "/tasks/:id",
      async ({ caller, params, query }) => {
        // Deleting is asked for by name, since a cancel that comes a moment too late must not destroy the result.
        if (query.purge !== "true") return toView(await service.cancel(caller, params.id).catch(suggestPurge));
        const task = await service.delete(caller, params.id);
        await webhooks.drop(task.id);
        return toView(task);
      },
      schemas({ query: DeleteQuery, response: TaskView }, "Cancel a task, or delete a finished one"),
    )
    .get(
      "/tasks/:id/events",
      async ({ caller, http, request, params }) => {
        const task = await service.getBrief(caller, params.id);
        const afterSeq = lastEventSeq(request.headers.get("last-event-id"), task);
        return eventStream(http, (signal) => taskFrames(service, task, afterSeq, signal));
      },
      schemas({ mediaType: "text/event-stream" }, "Stream a task's status and step events until it ends"),
    )
    .get(
      "/tasks/:id/trace",
      async ({ caller, http, request, params }) => {
        const task = await service.getBrief(caller, params.id);
        const trace = await readTrace(service, task, request.signal);
        return toTraceView(trace, ({ name }) => `${http.baseUrl}/tasks/${task.id}/trace/${name}`);
      },
      schemas({ response: TraceView }, "Read a task's steps, what they sent, and its last page"),
    )
    .get(
      "/tasks/:id/trace/:name",
      async ({ caller, request, params: { id, name } }) =>
        fileResponse(request, await service.openFile(caller, sideWorkspaceId(id, "trace"), name), name, "image/jpeg"),
      schemas({ mediaType: "image/jpeg" }, "Download a screenshot of a trace"),
    )
    .post(
      "/tasks/:id/input",
      async ({ caller, params, body }) => {
        const text = body.text ?? body.input ?? body.answer;
        const { approve } = body;
        if ((text === undefined) === (approve === undefined))
          throw new ErrandError("invalid", '"text" is required, or else "approve".', { field: "text" });
        const metadata = body.question_id === undefined ? undefined : { [QUESTION_ID_KEY]: body.question_id };
        const message = { ...textMessage("user", text ?? (approve ? "yes" : "no")), taskId: params.id, metadata };
        if (approve === "all") message.parts = [{ kind: "data", data: { approve } }];
        return toView(await service.submit(caller, { message }));
      },
      schemas({ body: TaskInput, response: TaskView }, "Answer a task's question"),
    )
    .post(
      "/tasks/:id/retry",
      async ({ caller, request, params: { id }, body: { include_unknown: includeUnknown, ...changes } }) => {
        if ((await service.getBrief(caller, id)).options.toolCall !== "each")
          throw new ErrandError("unsupported", `Task ${id} has no rows to retry. Send it again as a new task.`);
        const origin = requestOrigin("tasks", request.headers);
        return { id: (await service.runAgain(caller, id, { ...changes, includeUnknown, origin })).id };
      },
      schemas({ body: Retry, response: Type.Object({ id: Type.String() }) }, "Run the rows of a batch that are left"),
    )
    .post(
      "/session/close",
      async ({ caller, body }) => ({ closed: await service.closeContext(caller, body.context_id) }),
      schemas({ body: CloseSession, response: Type.Object({ closed: Type.Boolean() }) }, "End a context"),
    )
    .get(
      "/tools",
      async ({ caller }) => ({
        tools: (await service.toolsOf(caller)).map(({ name, description, input = { type: "object" }, deprecated }) => ({
          name,
          description,
          input,
          deprecated,
        })),
      }),
      schemas({ response: ToolList }, "List the tools, with their input schemas"),
    );
}
