import { SendMessageRequest, type StreamResponse } from "@a2a-js/sdk";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { Metadata } from "../../core/message.ts";
import { isFinished, isSettled, isWaiting } from "../../core/task.ts";
import type { TraceContext } from "../../core/telemetry.ts";
import { backoffMs, sleep, within } from "../../core/time.ts";
import { errorSummary } from "../error-summary.ts";
import type { Agent } from "./agent.ts";
import { RemoteTask, type RemoteUpdate } from "./remote-task.ts";

/** A task that waits for an answer. Plain JSON. */
export interface RemoteQuestion {
  taskId: string;
  statusKey?: string;
}

export interface OutgoingMessage {
  /** Text for a task, or the data part of a direct tool call. */
  part: { text: string } | { data: unknown };
  contextId?: string;
  answers?: RemoteQuestion;
  metadata?: Metadata;
}

export interface SendOptions {
  /** Aborting it cancels the remote task. */
  signal: AbortSignal;
  /** How long a short request may take, and how long the agent may stay out of reach. */
  timeoutMs: number;
  /** Sent as headers with the message. */
  traceContext?: TraceContext;
  progress(text: string): void;
  log?: Logger;
  /** Called as soon as the agent has named the context, long before a task ends. */
  inContext?(contextId: string): void;
}

const FIRST_POLL_MS = 50;
const MAX_POLL_MS = 2000;
const STREAM_CHECK_MS = 20_000;
const CANCEL_MS = 5000;

/** Asks the agent to stop a task. A refusal changes nothing for us, so it is not reported. */
export async function cancelTask({ client }: Agent, id: string): Promise<void> {
  const signal = AbortSignal.timeout(CANCEL_MS);
  await client.cancelTask({ tenant: "", id, metadata: undefined }, { signal }).catch(() => {});
}

/** Sends one message, exactly once, and follows its task until it finishes or asks a question. */
export function sendAndFollow(agent: Agent, outgoing: OutgoingMessage, options: SendOptions): Promise<RemoteTask> {
  return new TaskFollower(agent, outgoing, options).run();
}

class TaskFollower {
  readonly #task: RemoteTask;
  readonly #idKnown = Promise.withResolvers<void>();
  readonly #ended = new AbortController();
  readonly #streams: boolean;
  readonly #logFailure = (err: unknown): void => this.options.log?.debug({ err }, "A look at a remote task failed");
  #lastStatusKey?: string;

  constructor(
    private readonly agent: Agent,
    private readonly outgoing: OutgoingMessage,
    private readonly options: SendOptions,
  ) {
    this.#task = new RemoteTask(outgoing.answers?.taskId, outgoing.contextId);
    this.#streams = Boolean(agent.card.capabilities?.streaming);
  }

  async run(): Promise<RemoteTask> {
    this.options.signal.throwIfAborted();
    const followed = this.#follow();
    try {
      await untilAborted(followed, this.options.signal);
      return this.#task;
    } catch (error) {
      if (this.options.signal.aborted) await this.#cancel(followed);
      throw error;
    } finally {
      this.#ended.abort();
    }
  }

  async #cancel(followed: Promise<void>): Promise<void> {
    // A task that was sent a moment ago can be canceled only once the agent has named it.
    if (!this.#task.id && "text" in this.outgoing.part) {
      await within(CANCEL_MS, Promise.race([this.#idKnown.promise, Promise.allSettled([followed])]));
    }
    if (this.#task.id && !isFinished(this.#task.state)) await cancelTask(this.agent, this.#task.id);
  }

  async #follow(): Promise<void> {
    try {
      await this.#send();
    } catch (error) {
      if (isRefusal(error)) throw error;
      // An answer that was lost on its way leaves the task at its question, so polling would wait in vain.
      if (this.#lastStatusKey === undefined || !this.#task.id) throw sendFailure(error);
    }
    if (isSettled(this.#task.state)) return;
    if (!this.#task.id) throw sendFailure("Its reply named no task.");
    await this.#poll(this.#task.id);
  }

  async #send(): Promise<void> {
    const { part, contextId, answers, metadata } = this.outgoing;
    const isNewTask = "text" in part && !answers;
    const request = SendMessageRequest.fromJSON({
      message: {
        messageId: crypto.randomUUID(),
        role: "ROLE_USER",
        parts: [part],
        contextId,
        taskId: answers?.taskId,
        metadata,
      },
      // Waiting for a new task would leave nothing to cancel it by, or to find it by after a drop.
      configuration: { returnImmediately: isNewTask },
    });
    const { client } = this.agent;
    const serviceParameters = { ...this.options.traceContext };
    if (this.#streams && "text" in part) {
      request.configuration = undefined;
      return await this.#listen((signal) => client.sendMessageStream(request, { signal, serviceParameters }));
    }
    const value = await client.sendMessage(request, { signal: this.#ended.signal, serviceParameters });
    this.#apply("messageId" in value ? { $case: "message", value } : { $case: "task", value }, true);
  }

  /** After a drop the stream only brings progress and the cue to look again: it may have skipped artifact chunks. */
  async #poll(id: string): Promise<void> {
    const { client } = this.agent;
    const { signal } = this.#ended;
    for (let polls = 0, reachedAt = Date.now(); ; polls++) {
      await sleep(backoffMs(polls, FIRST_POLL_MS, MAX_POLL_MS), signal);
      try {
        await this.#fetchTask(id, true);
        if (isSettled(this.#task.state)) return;
        if (this.#streams) {
          await this.#listen((signal) => client.resubscribeTask({ tenant: "", id }, { signal })).catch(
            this.#logFailure,
          );
          if (isSettled(this.#task.state)) return await this.#fetchTask(id, false).catch(this.#logFailure);
        }
        reachedAt = Date.now();
      } catch (error) {
        if (!isFinal(error) && Date.now() - reachedAt < this.options.timeoutMs) continue;
        throw new ErrandError(
          "failed",
          `Lost track of its task ${id}, which was not sent again: ${errorSummary(error)}`,
        );
      }
    }
  }

  async #listen(open: (signal: AbortSignal) => AsyncIterable<StreamResponse>): Promise<void> {
    const settled = new AbortController();
    // A stream can stall without ending, so the task is also looked up now and then.
    const check = async (): Promise<void> => {
      if (this.#task.id) await this.#fetchTask(this.#task.id, false).catch(this.#logFailure);
      if (isSettled(this.#task.state)) settled.abort();
    };
    using _checks = setInterval(check, Math.min(STREAM_CHECK_MS, this.options.timeoutMs));
    for await (const { payload } of open(AbortSignal.any([this.#ended.signal, settled.signal]))) {
      if (payload && !isSettled(this.#task.state)) this.#apply(payload, payload.$case !== "task");
      if (isSettled(this.#task.state)) return;
    }
  }

  /** Beside a live stream, a snapshot of unfinished work is dropped, since it may hold chunks that are yet to come. */
  async #fetchTask(id: string, evenIfUnsettled: boolean): Promise<void> {
    const signal = AbortSignal.any([this.#ended.signal, AbortSignal.timeout(this.options.timeoutMs)]);
    const update: RemoteUpdate = {
      $case: "task",
      value: await this.agent.client.getTask({ tenant: "", id }, { signal }),
    };
    const snapshot = new RemoteTask();
    snapshot.apply(update);
    if (evenIfUnsettled || isSettled(snapshot.state)) this.#apply(update, false);
  }

  /** A snapshot may still show the question that was just answered; `isLive` says that this update cannot. */
  #apply(update: RemoteUpdate, isLive: boolean): void {
    const task = this.#task;
    const { answers } = this.outgoing;
    task.apply(update);
    if (task.id) this.#idKnown.resolve();
    if (task.contextId) this.options.inContext?.(task.contextId);
    const isAnswered =
      answers && (answers.statusKey === task.statusKey || (!answers.statusKey && !this.#lastStatusKey));
    if (isWaiting(task.state) && isAnswered && !isLive) task.state = "running";
    else if (task.state === "running" && task.statusText && task.statusKey !== this.#lastStatusKey) {
      this.options.progress(task.statusText);
    }
    this.#lastStatusKey = task.statusKey;
  }
}

function isRefusal(error: unknown): boolean {
  return error instanceof ErrandError && error.kind !== "unavailable";
}

function isFinal(error: unknown): boolean {
  return isRefusal(error) || (error as { reason?: string }).reason === "TASK_NOT_FOUND";
}

function sendFailure(error: unknown): ErrandError {
  return new ErrandError("failed", `${errorSummary(error)} The message was not sent again.`, { cause: error });
}
