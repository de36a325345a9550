import { ErrandError, toErrandError } from "../../core/error.ts";
import { progressLine } from "../../core/event.ts";
import type { JsonSchema } from "../../core/schema.ts";
import type { Submission } from "../../core/service.ts";
import { type Caller, isSettled, isWaiting, type Task } from "../../core/task.ts";
import { Presenter } from "../../tasks/presenter.ts";
import { readJson } from "../http/body.ts";
import type { ApiDeps } from "../http/deps.ts";
import { errorHeaders } from "../http/errors.ts";
import { baseUrlOf, callerOf, keepOpen, requestContextOf } from "../http/request-context.ts";
import { eventStream, type SseFrame } from "../http/sse.ts";
import { type ChatRequest, toSubmission } from "./conversation.ts";
import { statusOf, TaskFailure } from "./errors.ts";
import { type ChatReply, toReply } from "./reply.ts";
import { ClientRetries } from "./retries.ts";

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
export interface ChatApi {
  /** The part of the request that Errand reads. */
  body: JsonSchema;
  decode(body: unknown, findTask: (id: string) => Promise<Task>): DecodedRequest | Promise<DecodedRequest>;
  errorBody(error: ErrandError): object;
}

function errorReply(api: ChatApi, error: ErrandError): Response {
  const status = statusOf(error);
  const headers = { ...errorHeaders(error), "x-should-retry": String(status === 429) };
  return Response.json(api.errorBody(error), { status, headers });
}

/** The handler of a route that runs one task for each request, and cancels it if the client leaves. */
export function chatRoute(deps: ApiDeps, api: ChatApi): (context: { request: Request }) => Promise<Response> {
  const { service } = deps;
  const retries = new ClientRetries(service);

  async function submit(request: Request, caller: Caller, submission: Submission): Promise<Task> {
    await retries.refuseUnsafe(request, caller, submission);
    const { taskId } = submission.message;
    if (taskId && !isWaiting((await service.get(caller, taskId)).state)) {
      throw new ErrandError("invalid", `Task ${taskId} no longer waits for an answer. Start a new conversation.`);
    }
    const task = await service.submit(caller, submission);
    retries.remember(caller, submission, task.id);
    return task;
  }

  async function serve(request: Request): Promise<Response> {
    const caller = callerOf(request);
    const chat = await api.decode(await readJson(request), (id) => service.get(caller, id));
    if (chat.stream) requestContextOf(request).streams.checkLimit(caller);
    keepOpen(request);
    const task = await submit(request, caller, toSubmission(chat));
    const encoder = chat.encoder(`${task.id}_${task.seq}`);
    const usageBefore = { ...task.usage };
    const presenter = new Presenter({ service, caller, baseUrl: baseUrlOf(request), inlineMaxBytes: 0 });
    const cancel = (): Promise<unknown> => service.cancel(caller, task.id).catch(() => {});
    request.signal.addEventListener("abort", cancel);
    if (request.signal.aborted) await cancel();

    async function reply(signal: AbortSignal): Promise<ChatReply> {
      const settled = await service.wait(task, signal);
      if (!isSettled(settled.state)) throw new ErrandError("canceled", "The connection closed before the task ended.");
      request.signal.removeEventListener("abort", cancel);
      return toReply(settled, usageBefore, (file) => presenter.link(file));
    }

    async function giveUp(thrown: unknown): Promise<TaskFailure> {
      await cancel();
      const { kind, message } = toErrandError(thrown);
      return new TaskFailure(kind, message);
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
      return chat.stream ? eventStream(request, frames) : Response.json(encoder.whole(await reply(request.signal)));
    } catch (error) {
      throw await giveUp(error);
    }
  }

  return ({ request }) =>
    serve(request).catch((error) => {
      if (!(error instanceof ErrandError)) deps.log.error({ err: error }, "A chat request failed");
      return errorReply(api, toErrandError(error));
    });
}
