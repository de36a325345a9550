import { Type } from "@sinclair/typebox";
import { type AnyElysia, Elysia } from "elysia";
import { textMessage } from "../../core/message.ts";
import { readJson } from "../http/body.ts";
import type { ApiDeps } from "../http/deps.ts";
import { described } from "../http/openapi.ts";
import { baseUrlOf, callerOf } from "../http/request-context.ts";
import { eventStream, lastEventSeq } from "../http/sse.ts";
import { decode, statesWith, toSubmission, toView } from "./codec.ts";
import { taskFrames } from "./events.ts";
import { CloseSession, ListQuery, NewTask, TaskInput, TaskView, ToolList } from "./schemas.ts";

const DEFAULT_PAGE_SIZE = 50;

/** An answer may also be sent as `input` or `answer`. */
function withText(body: unknown): unknown {
  const { text, input, answer } = Object(body);
  return { text: text ?? input ?? answer ?? null };
}

export function taskApiRoutes({ service }: ApiDeps): AnyElysia {
  return new Elysia()
    .post(
      "/tasks",
      async ({ request }) => {
        const body = decode(NewTask, await readJson(request));
        return Response.json({ id: (await service.submit(callerOf(request), toSubmission(body))).id });
      },
      described("Submit a task", { body: NewTask, reply: Type.Object({ id: Type.String() }) }),
    )
    .get(
      "/tasks",
      async ({ request, query }) => {
        const { status, context_id: contextId, limit = DEFAULT_PAGE_SIZE, cursor } = decode(ListQuery, { ...query });
        const states = status && statesWith(status);
        const page = await service.list(callerOf(request), { states, contextId, cursor, limit: Number(limit) });
        const next = page.nextCursor && new URLSearchParams({ ...query, cursor: page.nextCursor });
        const link = next && { link: `<${baseUrlOf(request)}/tasks?${next}>; rel="next"` };
        return Response.json(page.tasks.map(toView), { headers: { "x-total-count": String(page.total), ...link } });
      },
      described("List the caller's tasks, newest change first", { query: ListQuery, reply: Type.Array(TaskView) }),
    )
    .get(
      "/tasks/:id",
      async ({ request, params }) => Response.json(toView(await service.get(callerOf(request), params.id))),
      described("Read a task", { reply: TaskView }),
    )
    .delete(
      "/tasks/:id",
      async ({ request, params }) => Response.json(toView(await service.cancel(callerOf(request), params.id))),
      described("Cancel a task", { reply: TaskView }),
    )
    .get(
      "/tasks/:id/events",
      async ({ request, params }) => {
        const task = await service.get(callerOf(request), params.id);
        const afterSeq = lastEventSeq(request.headers.get("last-event-id"), task);
        return eventStream(request, (signal) => taskFrames(service, task, afterSeq, signal));
      },
      described("Stream a task's status and step events until it ends", { replyType: "text/event-stream" }),
    )
    .post(
      "/tasks/:id/input",
      async ({ request, params }) => {
        const { text } = decode(TaskInput, withText(await readJson(request)));
        const message = { ...textMessage("user", text), taskId: params.id };
        return Response.json(toView(await service.submit(callerOf(request), { message })));
      },
      described("Answer a task's question", { body: TaskInput, reply: TaskView }),
    )
    .post(
      "/session/close",
      async ({ request }) => {
        const { context_id } = decode(CloseSession, await readJson(request, {}));
        return Response.json({ closed: await service.closeContext(callerOf(request), context_id) });
      },
      described("End a context", { body: CloseSession, reply: Type.Object({ closed: Type.Boolean() }) }),
    )
    .get(
      "/tools",
      () => {
        const tools = service.tools().map(({ name, description, input = { type: "object" }, deprecated }) => ({
          name,
          description,
          input,
          deprecated,
        }));
        return Response.json({ tools });
      },
      described("List the tools, with their input schemas", { reply: ToolList }),
    );
}
