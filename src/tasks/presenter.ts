import { ignoreKind } from "../core/error.ts";
import type { TaskEvent } from "../core/event.ts";
import { LIMITS } from "../core/limits.ts";
import type { Artifact, FilePart, Message, Part, WirePart } from "../core/message.ts";
import type { TaskService } from "../core/service.ts";
import type { Caller, Task } from "../core/task.ts";

export interface PresenterOptions {
  service: TaskService;
  inlineMaxBytes: number;
}

/** Whom a response is for. The address is read only if there is a file to link to. */
export interface Recipient {
  readonly caller: Caller;
  readonly baseUrl: string;
}

const hasFile = (item: { parts: Part[] } | undefined): boolean => item?.parts.some(isFile) ?? false;
const isFile = (part: Part): part is FilePart => part.kind === "file";
/** The file is gone, or its store is out of reach for now. The rest of the reply still holds. */
const leaveAsLink = ignoreKind("not-found", "unavailable");

export function fileLink(baseUrl: string, { workspaceId, filename }: FilePart): string {
  return `${baseUrl}/tasks/${workspaceId}/artifacts/${encodeURIComponent(filename)}`;
}

/** Turns workspace files into bytes or links, within the inline budget of one response. */
export class Presenter {
  #budget: number = LIMITS.inlineBytesPerResponse;

  constructor(
    private readonly options: PresenterOptions,
    private readonly recipient: Recipient,
  ) {}

  async parts(parts: readonly Part[]): Promise<WirePart[]> {
    if (!parts.some(isFile)) return parts as WirePart[];
    return await Array.fromAsync(parts, async (part) => (isFile(part) ? this.#file(part) : part));
  }

  async message(message: Message): Promise<Message<WirePart>> {
    return { ...message, parts: await this.parts(message.parts) };
  }

  async artifact(artifact: Artifact): Promise<Artifact<WirePart>> {
    return { ...artifact, parts: await this.parts(artifact.parts) };
  }

  /** Artifacts come first in the budget: the caller already has the files that it sent. */
  async task(task: Task): Promise<Task<WirePart>> {
    const { artifacts, statusMessage, history } = task;
    if (!artifacts.some(hasFile) && !hasFile(statusMessage) && !history.some(hasFile)) return task as Task<WirePart>;
    return {
      ...task,
      artifacts: await Array.fromAsync(artifacts, (artifact) => this.artifact(artifact)),
      statusMessage: statusMessage && (await this.message(statusMessage)),
      history: await Array.fromAsync(history, (message) => this.message(message)),
    };
  }

  async event(event: TaskEvent): Promise<TaskEvent<WirePart>> {
    if (event.type === "artifact") return { ...event, artifact: await this.artifact(event.artifact) };
    if ("message" in event && event.message) return { ...event, message: await this.message(event.message) };
    return event as TaskEvent<WirePart>;
  }

  async #file(part: FilePart): Promise<WirePart> {
    const { service, inlineMaxBytes } = this.options;
    const { caller, baseUrl } = this.recipient;
    const { workspaceId, filename, mediaType, metadata } = part;
    const fits = (size: number): boolean => size <= Math.min(inlineMaxBytes, this.#budget);
    const file = fits(part.size) && (await service.openFile(caller, workspaceId, filename).catch(leaveAsLink));
    if (!file || !fits(file.size)) return { kind: "url", url: fileLink(baseUrl, part), filename, mediaType, metadata };
    this.#budget -= file.size;
    const bytes = await new Response(file.read(0, file.size)).bytes();
    return { kind: "bytes", base64: bytes.toBase64(), filename, mediaType, metadata };
  }
}
