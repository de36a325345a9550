import type { Static, TSchema } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import { ErrandError, shownError } from "../../core/error.ts";
import { progressLine } from "../../core/event.ts";
import { hashJson } from "../../core/json.ts";
import type { Origin } from "../../core/options.ts";
import type { Submission } from "../../core/service.ts";
import { type Caller, isSettled, isWaiting, type Task } from "../../core/task.ts";
import { fileLink } from "../../tasks/presenter.ts";
import type { ApiDeps } from "../http/deps.ts";
import { errorHeaders } from "../http/errors.ts";
import type { RequestContext } from "../http/request-context.ts";
import { router, schemas } from "../http/router.ts";
import { eventStream, type SseFrame } from "../http/sse.ts";
import { requestOrigin } from "../origin.ts";
import { type ChatRequest, chatSubmission } from "./conversation.ts";
import { statusOf, TaskFailure } from "./errors.ts";
import { type ChatReply, toReply } from "./reply.ts";
import { refuseUnsafeRetry } from "./retries.ts";

/** Writes the reply to one request, whole or as the frames of a stream. */
export interface Encoder {
  whole(reply: ChatReply): object;
  open(): SseFrame[];
  progress(line: string): SseFrame[];
  finish(reply: ChatReply): SseFrame[];
  fail(error: ErrandError): SseFrame[];
}

export interface DecodedRequest extends ChatRequest {
  /** `id` is unique to this reply, and starts with its task's id. */
  encoder(id: string): Encoder;
}

/** One chat API's shapes. */
export interface ChatApi<Body extends TSchema> {
  path: string;
  summary: string;
  /** The part of the request that Errand reads. */
  body: Body;
  decode(body: Static<Body>, findTask: (id: string) => Promise<Task>): DecodedRequest | Promise<DecodedRequest>;
  errorBody(error: ErrandError): object;
}

function errorReply(api: ChatApi<TSchema>, error: ErrandError): Response {
  const status = statusOf(error);
  const headers = { ...errorHeaders(error), "x-should-retry": String(status === 429) };
  return Response.json(api.errorBody(error), { status, headers });
}

/** A route that runs one task for each request, and cancels it if the client leaves. */
export function chatRoute({ service, log }: ApiDeps, name: Origin["api"], api: ChatApi<TSchema>): AnyElysia {
  async function submit(request: Request, caller: Caller, submission: Submission): Promise<Task> {
    const { taskId } = submission.message;
    if (taskId && !isWaiting((await service.get(caller, taskId)).state)) {
      throw new ErrandError("invalid", `Task ${taskId} no longer waits for an answer. Start a new conversation.`);
    }
    const options = { ...submission.options, origin: requestOrigin(name, request.headers) };
    const deduplicate = refuseUnsafeRetry(request, submission.message.id);
    return await service.submit(caller, { ...submission, options, deduplicate });
  }

  async function serve(http: RequestContext, body: unknown): Promise<Response> {
    const { caller, request } = http;
    const chat = await api.decode(body, (id) => service.get(caller, id));
    if (chat.stream) http.deps.streams.checkLimit(caller);
    http.keepOpen();
    const task = await submit(request, caller, chatSubmission(chat, hashJson([api.path, body])));
    const encoder = chat.encoder(`${task.id}_${task.seq}`);
    const usageBefore = { ...task.usage };
    const cancel = (): Promise<unknown> => service.cancel(caller, task.id).catch((error) => shownError(error, log));
    request.signal.addEventListener("abort", cancel);
    if (request.signal.aborted) await cancel();

    async function reply(signal: AbortSignal): Promise<ChatReply> {
      const settled = await service.wait(task, signal);
      if (!isSettled(settled.state)) throw new ErrandError("canceled", "The connection closed before the task ended.");
      request.signal.removeEventListener("abort", cancel);
      return toReply(settled, usageBefore, (file) => fileLink(http.baseUrl, file));
    }

    async function giveUp(thrown: unknown): Promise<TaskFailure> {
      await cancel();
      const { kind, message } = shownError(thrown, log);
      const failure = new TaskFailure(kind, message);
      failure.task = await service.getBrief(caller, task.id).catch(() => undefined);
      return failure;
    }

    async function* frames(signal: AbortSignal): AsyncIterable<SseFrame> {
      try {
        yield* encoder.open();
        for await (const event of service.events(task, task.seq, signal)) {
          if (event.type === "status" && isSettled(event.state)) break;
          const line = progressLine(event);
          if (line) yield* encoder.progress(event.type === "progress" && event.emitted ? line : `${line}\n`);
        }
        yield* encoder.finish(await reply(signal));
      } catch (error) {
        yield* encoder.fail(await giveUp(error));
      }
    }

    try {
      return chat.stream ? eventStream(http, frames) : Response.json(encoder.whole(await reply(request.signal)));
    } catch (error) {
      throw await giveUp(error);
    }
  }

  return router(log, (error) => errorReply(api, error)).post(
    api.path,
    ({ http, body }) => serve(http, body),
    schemas({ body: api.body }, api.summary),
  );
}
