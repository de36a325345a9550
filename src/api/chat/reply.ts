import { joinChunks } from "../../core/chunks.ts";
import { ErrandError } from "../../core/error.ts";
import { type FilePart, readableText } from "../../core/message.ts";
import { type Evidence, evidenceOf } from "../../core/receipt.ts";
import { ANSWER_ARTIFACT_ID, isWaiting, type Task, type Usage } from "../../core/task.ts";
import { markQuestion } from "./conversation.ts";

export interface ChatReply {
  text: string;
  /** What this request used; a task that goes on after a question is not counted twice. */
  usage: Pick<Usage, "inputTokens" | "cachedInputTokens" | "cacheWriteTokens" | "outputTokens">;
  /** Sent beside the API's own fields. */
  errand: Evidence & {
    task_id: string;
    status: "succeeded" | "input_required";
    files: { name: string; media_type: string; size: number; url: string }[];
  };
}

/** A task's answer or question as text, without its files. */
export function replyText(task: Task): string {
  const said = readableText(task.statusMessage?.parts ?? []);
  if (isWaiting(task.state)) return markQuestion(said, task.id);
  if (task.options.outputSchema) return said;
  const published = task.artifacts.filter(({ id }) => id !== ANSWER_ARTIFACT_ID);
  const texts = published.map(({ parts }) => readableText(joinChunks(parts)));
  return [said, ...texts].filter(Boolean).join("\n\n");
}

export function toReply(task: Task, before: Usage, link: (file: FilePart) => string): ChatReply {
  const waits = isWaiting(task.state);
  if (!waits && task.state !== "succeeded") {
    const reason = readableText(task.statusMessage?.parts ?? []) || `The task was ${task.state}.`;
    throw new ErrandError(task.errorKind ?? (task.state === "canceled" ? "canceled" : "failed"), reason);
  }
  const files = (waits ? [] : task.artifacts)
    .flatMap(({ parts }) => parts.filter((part) => part.kind === "file"))
    .map((file) => ({ name: file.filename, media_type: file.mediaType, size: file.size, url: link(file) }));
  // An answer in a given schema must stay JSON.
  const links = task.options.outputSchema ? [] : files.map(({ name, url }) => markdownLink(name, url));
  const used = (count: keyof ChatReply["usage"]): number => (task.usage[count] ?? 0) - (before[count] ?? 0);
  return {
    text: [replyText(task), links.join("\n")].filter(Boolean).join("\n\n"),
    usage: {
      inputTokens: used("inputTokens"),
      cachedInputTokens: used("cachedInputTokens"),
      cacheWriteTokens: used("cacheWriteTokens"),
      outputTokens: used("outputTokens"),
    },
    errand: { task_id: task.id, status: waits ? "input_required" : "succeeded", files, ...evidenceOf(task) },
  };
}

function markdownLink(name: string, url: string): string {
  return `[${name.replace(/[\\[\]<>`*]/g, "\\$&")}](${url.replaceAll("(", "%28").replaceAll(")", "%29")})`;
}
