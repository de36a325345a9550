import { applyEvent } from "../../core/event.ts";
import type { TaskService } from "../../core/service.ts";
import { beforeEvents, isFinished, isSettled, type Task } from "../../core/task.ts";
import type { Presenter } from "../../tasks/presenter.ts";
import type { Update } from "./codec/codec.ts";
import type { OutputModes } from "./output-modes.ts";
import { toA2aTask, UpdateMapper, withHistory } from "./views.ts";

/** Updates until the stream closes or the signal aborts. `seq` is what `Last-Event-ID` takes. */
export type Stream = (signal: AbortSignal) => AsyncIterable<{ seq?: number; update: Update }>;

export interface StreamOptions {
  service: TaskService;
  presenter: Presenter;
  modes?: OutputModes;
  historyLength?: number;
  /** Start from the task as it stood after this event, and so replay the later ones. */
  afterSeq?: number;
}

/** A snapshot, then an update for each event, until the task finishes or next asks a question (§3.1.2, §11.7). */
export function taskStream(task: Task, { service, presenter, modes, historyLength, afterSeq }: StreamOptions): Stream {
  return async function* (signal) {
    const start = afterSeq === undefined ? task : await rewind(task, afterSeq, service, signal);
    const snapshot = withHistory(modes?.task(start) ?? start, historyLength);
    // The caller of a replay already has this id.
    yield { seq: afterSeq === undefined ? start.seq : undefined, update: toA2aTask(await presenter.task(snapshot)) };
    if (isFinished(start.state) || (start.repeated && isSettled(start.state))) return;
    const updates = new UpdateMapper(start);
    for await (const event of service.events(task, start.seq, signal)) {
      // A replayed question may have been answered since.
      const final = event.type === "status" && isSettled(event.state) && event.seq >= task.seq;
      const update = updates.next(await presenter.event(modes?.event(event) ?? event), final);
      if (update) yield { seq: event.seq, update };
      if (final) return;
    }
  };
}

/** The task as it stood after event `seq`, which has happened. */
export async function rewind(task: Task, seq: number, service: TaskService, signal: AbortSignal): Promise<Task> {
  const past = beforeEvents(task);
  if (seq === 0) return past;
  for await (const event of service.events(task, 0, signal)) {
    applyEvent(past, event);
    if (event.seq >= seq) break;
  }
  return past;
}
