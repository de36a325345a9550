import { ErrandError } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";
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
  /** A later request may go on from this one without sending its messages again. */
  isStateful?: boolean;
  outputSchema?: JsonSchema;
}

/** In a message's metadata: the system messages that such a later request inherits. Those of the role `instructions` it does not. */
export const SYSTEM_KEY = "errand/system";

const QUESTION_MARK = /\(Reply to continue task ([\w-]+)\.\)\s*$/;

/** These APIs keep no state, so a question names its task, and the client sends that back with the conversation. */
export function markQuestion(question: string, taskId: string): string {
  return `${question}\n\n(Reply to continue task ${taskId}.)`;
}

export function plainMessage(role: string, text: string): ChatMessage {
  return { role, text, parts: () => [{ kind: "text", text }] };
}

/** The last user message is the task, or the answer if it follows a question. Earlier ones are its history. */
export function chatSubmission({ messages, field, outputSchema, isStateful }: ChatRequest, id: string): Submission {
  const last = messages.findLastIndex(({ role }) => role === "user");
  const parts = messages[last]?.parts();
  if (!parts || (!textOf(parts).trim() && parts.every(({ kind }) => kind === "text"))) {
    throw new ErrandError("invalid", `${field} needs a user message that says what to do.`, { field });
  }
  const turns = toTurns(messages.slice(0, last));
  const taskId = QUESTION_MARK.exec(turns.at(-1)?.answer ?? "")?.[1];
  const message = { id, role: "user" as const, parts };
  if (taskId) return { message: { ...message, taskId } };

  const textOfRoles = (...roles: string[]): string =>
    messages.flatMap(({ role, text }) => (roles.includes(role) ? text : [])).join("\n");
  const instructions = textOfRoles("instructions", "system", "developer");
  if (instructions.length + textOf(parts).length > LIMITS.promptChars) {
    const limit = `at most ${LIMITS.promptChars} characters`;
    throw new ErrandError("too-large", `The system messages and the task together are ${limit}; send a file.`);
  }
  const system = (isStateful && textOfRoles("system", "developer")) || undefined;
  return {
    message: instructions ? { ...message, metadata: { instructions, [SYSTEM_KEY]: system } } : message,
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
