import { type Message, type Part, Role, type StreamResponse, TaskState, type TaskStatus } from "@a2a-js/sdk";
import { joinChunks } from "../../core/chunks.ts";
import { readableText, type WirePart } from "../../core/message.ts";
import { isWaiting, type TaskState as State } from "../../core/task.ts";

export type RemoteUpdate = NonNullable<StreamResponse["payload"]>;

const STATES: Partial<Record<TaskState, State>> = {
  [TaskState.TASK_STATE_COMPLETED]: "succeeded",
  [TaskState.TASK_STATE_FAILED]: "failed",
  [TaskState.TASK_STATE_CANCELED]: "canceled",
  [TaskState.TASK_STATE_REJECTED]: "rejected",
  [TaskState.TASK_STATE_INPUT_REQUIRED]: "input-required",
  [TaskState.TASK_STATE_AUTH_REQUIRED]: "auth-required",
};

function toParts(parts: Part[] = []): WirePart[] {
  return parts.flatMap(({ content, ...part }): WirePart[] => {
    const about = { filename: part.filename || undefined, mediaType: part.mediaType || undefined };
    switch (content?.$case) {
      case "text":
        return [{ kind: "text", text: String(content.value ?? "") }];
      case "data":
        return [{ kind: "data", data: content.value }];
      case "raw":
        return [{ kind: "bytes", base64: content.value.toString("base64"), ...about }];
      case "url":
        return [{ kind: "url", url: String(content.value), ...about }];
      default:
        return [];
    }
  });
}

const isFile = ({ kind }: WirePart): boolean => kind === "bytes" || kind === "url";

/** What is known of a task on another agent, built from its updates. */
export class RemoteTask {
  state: State = "running";
  /** Tells one question from the next. */
  statusKey = "";
  #statusParts: WirePart[] = [];
  #lastAgentParts: WirePart[] = [];
  #artifacts = new Map<string, WirePart[]>();

  constructor(
    public id?: string,
    public contextId?: string,
  ) {}

  /** The text of its status message: progress, a question or a reason for failure. */
  get statusText(): string {
    return readableText(this.#statusParts);
  }

  /** The reason, if its answer is the data part with which a direct tool call fails. */
  get toolError(): string | undefined {
    const [only, ...others] = this.parts;
    const { error, type } = Object(only?.kind === "data" && others.length === 0 && only.data);
    return typeof error === "string" && typeof type === "string" ? error : undefined;
  }

  /** How it ended and why, for a task that did not succeed. */
  get failure(): string {
    const reason = this.statusText || readableText(this.parts);
    return `The task ${this.state === "failed" ? "failed" : `was ${this.state}`}${reason ? `: ${reason}` : "."}`;
  }

  /** The question or the answer, wherever the agent put it, and then the files. */
  get parts(): WirePart[] {
    if (isWaiting(this.state)) return this.#statusParts;
    const artifacts = [...this.#artifacts.values()].flatMap(joinChunks);
    const files = [...artifacts, ...this.#statusParts].filter(isFile);
    const places = [artifacts, this.#statusParts, files.length > 0 ? [] : this.#lastAgentParts];
    const answer = places.find((parts) => readableText(parts).trim()) ?? [];
    const distinct = new Map(files.map((file) => [JSON.stringify(file), file]));
    return [...answer.filter((part) => !isFile(part)), ...distinct.values()];
  }

  apply(update: RemoteUpdate): void {
    this.contextId = update.value.contextId || this.contextId;
    switch (update.$case) {
      case "message":
        this.state = "succeeded";
        this.#statusParts = toParts(update.value.parts);
        break;
      case "task": {
        const { id, status, artifacts, history } = update.value;
        this.id = id || this.id;
        // Some agents keep no artifacts once they have streamed them.
        if (artifacts.length > 0) {
          this.#artifacts = new Map(
            artifacts.map(({ artifactId, parts }, at) => [artifactId || `${at}`, toParts(parts)]),
          );
        }
        this.#rememberIfFromAgent(history.at(-1));
        this.#setStatus(status);
        break;
      }
      case "statusUpdate":
        this.id ??= update.value.taskId || undefined;
        this.#setStatus(update.value.status);
        break;
      case "artifactUpdate": {
        const { taskId, append, artifact: { artifactId = "", parts = [] } = {} } = update.value;
        const known = append && this.#artifacts.get(artifactId);
        this.id ??= taskId || undefined;
        if (known) known.push(...toParts(parts));
        else this.#artifacts.set(artifactId, toParts(parts));
      }
    }
  }

  #setStatus(status: TaskStatus | undefined): void {
    this.state = (status && STATES[status.state]) ?? "running";
    this.statusKey = `${status?.message?.messageId} ${status?.timestamp}`;
    this.#statusParts = toParts(status?.message?.parts);
    if (isWaiting(this.state)) this.#lastAgentParts = [];
    else this.#rememberIfFromAgent(status?.message);
  }

  #rememberIfFromAgent(message: Message | undefined): void {
    if (message?.role === Role.ROLE_AGENT) this.#lastAgentParts = toParts(message.parts);
  }
}
