import type { Approval } from "../core/approval.ts";
import { ErrandError } from "../core/error.ts";
import { type Message, QUESTION_ID_KEY, readableText } from "../core/message.ts";
import type { TaskLog } from "./task-log.ts";

const textOf = (message: Message): string => readableText(message.parts);

/** One question that a task has open. Its id is that of its message. */
export class Question {
  readonly answered = Promise.withResolvers<Message>();
  readonly #id: string;
  readonly #text: string;
  /** The caller may have another question in mind, from before the task ran again. */
  readonly #changed: boolean;
  /** The answer that was refused for that, with a refusal that showed this question. */
  #refused?: number | bigint;

  /** Records the question. `isFirst` is whether this attempt has asked none before. */
  constructor(
    log: TaskLog,
    state: "input-required" | "auth-required",
    text: string,
    isFirst: boolean,
    approval?: Approval,
  ) {
    const { history } = log.task;
    const unanswered = history.slice(history.findLastIndex(({ role }) => role === "user") + 1);
    const lastAsked = history.slice(1).findLast(({ role }) => role === "agent") ?? [];
    const earlier = unanswered.length > 0 ? unanswered : [lastAsked].flat();
    // An approval is for one request, and not for another that looks the same.
    this.#changed = isFirst && earlier.some((question) => approval || textOf(question) !== text);
    const same = approval ? undefined : unanswered.find((question) => textOf(question) === text);
    this.#id = same?.id ?? crypto.randomUUID();
    this.#text = text;
    log.status(state, { parts: [{ kind: "text", text }], messageId: this.#id, metadata: approval && { approval } });
  }

  /** Refuses an answer that may be meant for another question. */
  check({ id, parts, metadata }: Message): void {
    const named = metadata?.[QUESTION_ID_KEY];
    if (named === this.#id || (named === undefined && !this.#changed)) return;
    let why = "That question is no longer open, so this answer was not used.";
    if (named === undefined) {
      const message = Bun.hash(JSON.stringify([id, parts]));
      // The very same message again is a client's retry, and nobody may have read the refusal.
      if (this.#refused !== undefined && this.#refused !== message) return;
      this.#refused = message;
      why = "The task ran again and its question changed, so this answer was not used. Send a new one.";
    }
    const now = `The question now (question_id ${this.#id}) is: ${this.#text}`;
    throw new ErrandError("unsupported", `${why} ${now}`, { field: "question_id" });
  }
}
