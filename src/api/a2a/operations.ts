import { ErrandError, invalidField } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Logger } from "../../core/log.ts";
import type { Origin, TaskOptions } from "../../core/options.ts";
import type { DirectCall, TaskService } from "../../core/service.ts";
import { type Caller, isFinished, isUnsafeToRepeat, type Task } from "../../core/task.ts";
import { within } from "../../core/time.ts";
import { Presenter } from "../../tasks/presenter.ts";
import type { Webhooks } from "../../tasks/push/webhooks.ts";
import { lastEventSeq } from "../http/sse.ts";
import type { Codec, SendRequest, Update } from "./codec/codec.ts";
import { readEmpty, readList } from "./codec/v1.ts";
import { type DirectCallRule, workOf } from "./direct-call.ts";
import { withoutSecrets } from "./metadata-options.ts";
import { OutputModes } from "./output-modes.ts";
import { type Stream, taskStream } from "./streams.ts";
import { toA2aTask, withHistory } from "./views.ts";

const DEFAULT_PAGE_SIZE = 50;
const REFUSAL_MS = 500;

/** What a binding knows of one request, besides its parameters. */
export interface OperationContext {
  readonly codec: Codec;
  readonly caller: Caller;
  readonly baseUrl: string;
  readonly origin: Origin;
  readonly lastEventId?: string;
  /** Keeps the connection open however long the reply takes, and gives the signal of its loss. */
  keepOpen(): AbortSignal;
}

export interface OperationsDeps {
  service: TaskService;
  webhooks: Webhooks;
  inlineMaxBytes: number;
  directCall: DirectCallRule;
  extendedCard(ctx: OperationContext): Promise<object>;
}

export interface BindingDeps {
  operations: Operations;
  log: Logger;
}

export type StreamOperation = "sendStreamingMessage" | "subscribeToTask";
export type Operation = keyof Operations;

export function isStreaming(operation: Operation): operation is StreamOperation {
  return operation === "sendStreamingMessage" || operation === "subscribeToTask";
}

/** The operations of §3.1, behind every version and binding. Each takes and gives its codec's JSON. */
export class Operations {
  constructor(private readonly deps: OperationsDeps) {}

  async sendMessage(params: unknown, ctx: OperationContext): Promise<object> {
    const request = ctx.codec.readSend(params);
    const work = workOf(request, this.deps.directCall, ctx.origin);
    if (work.direct) return ctx.codec.writeUpdate(await this.#callTool(work.direct, ctx, ctx.keepOpen()));
    let task = await this.#submit({ ...request, ...work }, ctx);
    if (request.wait) task = await this.deps.service.wait(task, ctx.keepOpen(), LIMITS.waitingSendSecs * 1000);
    const shown = withHistory(modesOf(request, ctx)?.task(task) ?? task, request.historyLength);
    return ctx.codec.writeUpdate(toA2aTask(await new Presenter(this.deps, ctx).task(shown)));
  }

  async sendStreamingMessage(params: unknown, ctx: OperationContext): Promise<Stream> {
    const request = ctx.codec.readSend(params);
    const work = workOf(request, this.deps.directCall, ctx.origin);
    if (work.direct) {
      const update = this.#callTool(work.direct, ctx, ctx.keepOpen());
      // A refusal comes at once, and is an error of the request. A slow call needs the stream's keep-alives.
      await within(REFUSAL_MS, update);
      return async function* () {
        yield { update: await update };
      };
    }
    const task = await this.#submit({ ...request, ...work }, ctx);
    const shown = { historyLength: request.historyLength, modes: modesOf(request, ctx) };
    return taskStream(task, { service: this.deps.service, presenter: new Presenter(this.deps, ctx), ...shown });
  }

  async subscribeToTask(params: unknown, ctx: OperationContext): Promise<Stream> {
    const { service } = this.deps;
    const task = await service.get(ctx.caller, ctx.codec.readTask(params).id);
    const seen = lastEventSeq(ctx.lastEventId, task);
    const afterSeq = seen === task.seq ? undefined : seen;
    if (isFinished(task.state) && afterSeq === undefined && ctx.codec.version !== "0.3") {
      throw new ErrandError("unsupported", `Task ${task.id} has finished, so it has no updates. Read it with GetTask.`);
    }
    return taskStream(task, { service, presenter: new Presenter(this.deps, ctx), afterSeq });
  }

  async getTask(params: unknown, ctx: OperationContext): Promise<object> {
    const { id, historyLength } = ctx.codec.readTask(params);
    const task = withHistory(await this.deps.service.get(ctx.caller, id), historyLength);
    return ctx.codec.writeTask(toA2aTask(await new Presenter(this.deps, ctx).task(task)));
  }

  async cancelTask(params: unknown, ctx: OperationContext): Promise<object> {
    const task = await this.deps.service.cancel(ctx.caller, ctx.codec.readTask(params).id);
    return ctx.codec.writeTask(toA2aTask(await new Presenter(this.deps, ctx).task(task)));
  }

  async listTasks(params: unknown, ctx: OperationContext): Promise<object> {
    const { pageSize = DEFAULT_PAGE_SIZE, pageToken, state, contextId, updatedSince, ...show } = readList(params);
    const query = {
      contextId,
      updatedSince,
      states: state && [state],
      limit: pageSize,
      cursor: pageToken || undefined,
    };
    const page = await this.deps.service.list(ctx.caller, query);
    const presenter = new Presenter(this.deps, ctx);
    const tasks: object[] = [];
    for (const task of page.tasks) {
      const shown = withHistory(show.includeArtifacts ? task : { ...task, artifacts: [] }, show.historyLength);
      const view = toA2aTask(await presenter.task(shown));
      if (show.includeArtifacts) view.artifacts ??= [];
      tasks.push(ctx.codec.writeTask(view));
    }
    return { tasks, nextPageToken: page.nextCursor ?? "", pageSize, totalSize: page.total };
  }

  async createTaskPushNotificationConfig(
    params: unknown,
    { codec, caller, baseUrl }: OperationContext,
  ): Promise<object> {
    const { service, webhooks } = this.deps;
    const { taskId, config } = codec.readNewWebhook(params);
    const task = await service.get(caller, taskId);
    await webhooks.check(config);
    return codec.writeWebhook(taskId, await webhooks.set(task, { config, version: codec.version, baseUrl }));
  }

  async getTaskPushNotificationConfig(params: unknown, { codec, caller }: OperationContext): Promise<object> {
    const { taskId, id } = codec.readWebhook(params);
    await this.deps.service.get(caller, taskId);
    const configs = await this.deps.webhooks.list(taskId);
    const config = configs.find((known) => known.id === (id ?? taskId)) ?? (id ? undefined : configs[0]);
    if (!config) throw new ErrandError("not-found", `Task ${taskId} has no such push notification config.`);
    return codec.writeWebhook(taskId, config);
  }

  async listTaskPushNotificationConfigs(params: unknown, { codec, caller }: OperationContext): Promise<object> {
    const { taskId, pageSize, pageToken } = codec.readWebhookList(params);
    await this.deps.service.get(caller, taskId);
    const configs = await this.deps.webhooks.list(taskId);
    const start = pageToken ? configs.findIndex(({ id }) => id === pageToken) : 0;
    if (start < 0) throw invalidField("pageToken", "expected the nextPageToken of the page before");
    const end = pageSize ? start + pageSize : configs.length;
    return codec.writeWebhookList(taskId, configs.slice(start, end), configs[end]?.id ?? "");
  }

  async deleteTaskPushNotificationConfig(params: unknown, { codec, caller }: OperationContext): Promise<object | null> {
    const { taskId, id } = codec.readWebhook(params);
    await this.deps.service.get(caller, taskId);
    await this.deps.webhooks.delete(taskId, id);
    return codec.empty;
  }

  async getExtendedAgentCard(params: unknown, ctx: OperationContext): Promise<object> {
    readEmpty(params);
    return await this.deps.extendedCard(ctx);
  }

  async #callTool(direct: DirectCall, ctx: OperationContext, signal: AbortSignal): Promise<Update> {
    const { message } = await this.deps.service.callTool(ctx.caller, direct, signal);
    return { kind: "message", message: await new Presenter(this.deps, ctx).message(message) };
  }

  async #submit(
    request: SendRequest & { options: TaskOptions },
    { caller, codec, baseUrl }: OperationContext,
  ): Promise<Task> {
    const { service, webhooks } = this.deps;
    const { message, options, webhook: config } = request;
    if (config) await webhooks.check(config);
    const task = await service.submit(caller, {
      message,
      options,
      keepContext: true,
      deduplicate: { key: ["a2a", message, withoutSecrets(request.metadata)], reuse: isUnsafeToRepeat },
    });
    if (config) await webhooks.attach(task, { config, version: codec.version, baseUrl });
    return task;
  }
}

function modesOf({ outputModes }: SendRequest, { baseUrl }: OperationContext): OutputModes | undefined {
  return outputModes?.length ? new OutputModes(outputModes, baseUrl) : undefined;
}
