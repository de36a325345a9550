import type { TaskEvent } from "../../core/event.ts";
import type { Part } from "../../core/message.ts";
import type { Task } from "../../core/task.ts";
import { fileLink } from "../../tasks/presenter.ts";

/** Fits results to a caller's `acceptedOutputModes`. Nothing is dropped: what cannot be converted stays as it is. */
export class OutputModes {
  readonly #modes: string[];

  constructor(
    modes: string[],
    private readonly baseUrl: string,
  ) {
    this.#modes = modes.map(essence);
  }

  task(task: Task): Task {
    const statusMessage = task.statusMessage && this.#fit(task.statusMessage);
    return { ...task, statusMessage, artifacts: task.artifacts.map((artifact) => this.#fit(artifact)) };
  }

  event(event: TaskEvent): TaskEvent {
    if (event.type === "artifact") return { ...event, artifact: this.#fit(event.artifact) };
    return event.type === "status" && event.message ? { ...event, message: this.#fit(event.message) } : event;
  }

  #fit<T extends { parts: Part[] }>(holder: T): T {
    return { ...holder, parts: holder.parts.map((part) => this.#convert(part)) };
  }

  #convert(part: Part): Part {
    if (part.kind === "file" && !this.#accepts(part.mediaType)) {
      const { filename, mediaType, metadata } = part;
      return { kind: "url", url: fileLink(this.baseUrl, part), filename, mediaType, metadata };
    }
    if (part.kind !== "data" || this.#accepts("application/json") || !this.#accepts("text/plain")) return part;
    return { kind: "text", text: JSON.stringify(part.data), mediaType: "text/plain", metadata: part.metadata };
  }

  /** Early clients name only the main type, as in `text`. */
  #accepts(mediaType: string): boolean {
    const type = essence(mediaType);
    const main = type.split("/")[0];
    return this.#modes.some((mode) => mode === type || mode === main || mode === `${main}/*` || mode === "*/*");
  }
}

function essence(mediaType: string): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}
