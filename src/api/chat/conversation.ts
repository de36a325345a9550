import { ErrandError } from "../../core/error.ts";
import { type Turn, textOf, type WirePart } from "../../core/message.ts";
import type { JsonSchema } from "../../core/schema.ts";
import type { Submission } from "../../core/service.ts";

export interface ChatMessage {
  role: string;
  /** Read only for the messages that need them, so that an old one cannot fail a request. */
  parts(): WirePart[];
  text: string;
}

/** A request of any chat API. */
export interface ChatRequest {
  messages: ChatMessage[];
  /** The request's field that holds them, for errors. */
  field: string;
  stream: boolean;
  outputSchema?: JsonSchema;
}

const QUESTION_MARK = /\(Reply to continue task ([\w-]+)\.\)\s*$/;

/** These APIs keep no state, so a question names its task, and the client sends that back with the conversation. */
export function markQuestion(question: string, taskId: string): string {
  return `${question}\n\n(Reply to continue task ${taskId}.)`;
}

export function plainMessage(role: string, text: string): ChatMessage {
  return { role, text, parts: () => [{ kind: "text", text }] };
}

/** The last user message is the task, or the answer if it follows a question. Earlier ones are its history. */
export function toSubmission({ messages, field, outputSchema }: ChatRequest, id: string): Submission {
  const last = messages.findLastIndex(({ role }) => role === "user");
  const parts = messages[last]?.parts();
  if (!parts || (!textOf(parts).trim() && parts.every(({ kind }) => kind === "text"))) {
    throw new ErrandError("invalid", `${field} needs a user message that says what to do.`, { field });
  }
  const turns = toTurns(messages.slice(0, last));
  const taskId = QUESTION_MARK.exec(turns.at(-1)?.answer ?? "")?.[1];
  const message = { id, role: "user" as const, parts };
  if (taskId) return { message: { ...message, taskId } };

  const instructions = messages.filter(({ role }) => role === "system" || role === "developer").map(({ text }) => text);
  return {
    message: instructions.length > 0 ? { ...message, metadata: { instructions: instructions.join("\n") } } : message,
    options: { outputSchema, history: turns.length > 0 ? turns : undefined },
  };
}

function toTurns(messages: ChatMessage[]): Turn[] {
  const turns: Turn[] = [];
  for (const { role, text } of messages) {
    const open = turns.at(-1);
    if (role === "user") turns.push({ task: text, answer: "" });
    else if (role === "assistant" && text && open) open.answer += open.answer ? `\n${text}` : text;
    else if (role === "assistant" && text) turns.push({ task: "", answer: text });
  }
  return turns;
}
