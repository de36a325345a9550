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
  #changed: boolean;

  /** Records the question. `isFirst` is whether this attempt has asked none before. */
  constructor(log: TaskLog, state: "input-required" | "auth-required", text: string, isFirst: boolean) {
    const { history } = log.task;
    const unanswered = history.slice(history.findLastIndex(({ role }) => role === "user") + 1);
    const lastAsked = history.slice(1).findLast(({ role }) => role === "agent") ?? [];
    const earlier = unanswered.length > 0 ? unanswered : [lastAsked].flat();
    this.#changed = isFirst && earlier.some((question) => textOf(question) !== text);
    this.#id = unanswered.find((question) => textOf(question) === text)?.id ?? crypto.randomUUID();
    this.#text = text;
    log.status(state, { parts: [{ kind: "text", text }], messageId: this.#id });
  }

  /** Refuses an answer that may be meant for another question. One that names none is refused until this was shown. */
  check({ metadata }: Message): void {
    const named = metadata?.[QUESTION_ID_KEY];
    if (named === undefined ? !this.#changed : named === this.#id) return;
    if (named === undefined) this.#changed = false;
    const why = named === undefined ? "The task ran again and its question changed" : "That question is no longer open";
    const now = `The question now (question_id ${this.#id}) is: ${this.#text}`;
    throw new ErrandError("unsupported", `${why}, so this answer was not used. ${now}`, { field: "question_id" });
  }
}
