import { ErrandError } from "../../core/error.ts";
import { isWaiting } from "../../core/task.ts";
import type { ToolContext } from "../../core/tool.ts";
import type { RemoteAccess } from "../access.ts";
import type { WebServer } from "../config.ts";
import { delegationMetadata } from "../depth.ts";
import { toolValue } from "../result.ts";
import type { Agent } from "./agent.ts";
import type { RemoteTask } from "./remote-task.ts";
import { cancelTask, type OutgoingMessage, type RemoteQuestion, sendAndFollow } from "./send.ts";

/** What one local context remembers of one agent. */
interface Conversation {
  contextId?: string;
  /** The next call of that skill answers it. A call of another skill, or the end of the local task, cancels it. */
  asked?: RemoteQuestion & { skill: string };
}

/** Calls one agent's skills on behalf of local contexts. */
export class SkillCaller {
  readonly #cancels = new Set<Promise<unknown>>();
  readonly #lastCalls = new WeakMap<Conversation, Promise<void>>();

  constructor(
    private readonly server: WebServer,
    private readonly access: RemoteAccess,
  ) {}

  async runTask(agent: Agent, skill: string, text: string, ctx: ToolContext): Promise<unknown> {
    const task = await this.#send(agent, skill, { text }, ctx);
    const value = await toolValue(task.parts, ctx, this.access.fileFetch(this.server, ctx.policy));
    if (!isWaiting(task.state)) return value;
    const question = typeof value === "string" ? value : JSON.stringify(value);
    return `${this.server.name} asks: ${question}\nIt is waiting. Call this tool again with the answer as "task".`;
  }

  async callTool(agent: Agent, tool: string, args: unknown, ctx: ToolContext): Promise<unknown> {
    const { parts, toolError } = await this.#send(agent, tool, { data: { tool, args } }, ctx);
    if (toolError !== undefined) throw new ErrandError("failed", toolError);
    return await toolValue(parts, ctx, this.access.fileFetch(this.server, ctx.policy));
  }

  /** Settles once the agent has heard of every cancel so far. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.#cancels);
  }

  async #send(agent: Agent, skill: string, part: OutgoingMessage["part"], ctx: ToolContext): Promise<RemoteTask> {
    const { name, timeoutMs } = this.server;
    const metadata = { ...delegationMetadata(ctx.message), skillId: skill };
    const conversation = ctx.memory.getOrInsert(`remote:${name}`, {}) as Conversation;
    const { asked } = conversation;
    const answers = asked?.skill === skill ? asked : undefined;
    conversation.asked = undefined;
    if (asked && !answers) await cancelTask(agent, asked.taskId);

    // Calls made side by side wait for the first to learn the context, or each would start its own.
    const earlier = this.#lastCalls.get(conversation);
    const known = Promise.withResolvers<void>();
    this.#lastCalls.set(conversation, known.promise);
    if (!conversation.contextId) await earlier;
    const sent = sendAndFollow(
      agent,
      { part, contextId: conversation.contextId, answers, metadata },
      {
        signal: ctx.signal,
        traceContext: ctx.span?.traceContext(),
        timeoutMs,
        log: ctx.log,
        progress: (text) => ctx.progress(`${name}: ${text}`),
        inContext(contextId) {
          conversation.contextId = contextId;
          known.resolve();
        },
      },
    );
    const task = await sent.finally(this.#onAbort(ctx.signal, () => sent)).finally(known.resolve);
    if (isWaiting(task.state) && task.id) {
      const question = { taskId: task.id, statusKey: task.statusKey, skill };
      conversation.asked = question;
      const abandon = async (): Promise<void> => {
        if (conversation.asked !== question) return;
        conversation.asked = undefined;
        await cancelTask(agent, question.taskId);
      };
      // Each direct call is a turn of its own, so there the question outlives the signal.
      if (ctx.taskId) this.#onAbort(ctx.signal, abandon);
    } else if (task.state !== "succeeded") {
      throw new ErrandError("failed", task.failure);
    }
    return task;
  }

  /** Holds `idle` for the work that an abort starts. Gives a way to stop listening. */
  #onAbort(signal: AbortSignal, start: () => Promise<unknown>): () => void {
    const listener = (): void => {
      const work: Promise<unknown> = Promise.allSettled([start()]).then(() => this.#cancels.delete(work));
      this.#cancels.add(work);
    };
    signal.addEventListener("abort", listener, { once: true });
    return () => signal.removeEventListener("abort", listener);
  }
}
