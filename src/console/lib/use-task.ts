import { useRef, useState } from "preact/hooks";
import type { TaskFeedItem } from "../../api/console/wire.ts";
import { applyEvent, type TaskEvent } from "../../core/event.ts";
import { isFinished, type Task } from "../../core/task.ts";
import { useStream, useVisible } from "./hooks.ts";

/** Drawing reads every event, so a long batch is drawn less often. */
const REST_MS_PER_EVENT = 0.05;

export interface FollowedTask {
  task?: Task;
  events: TaskEvent[];
  error?: string;
}

/** A task and its event log, kept current. A component follows one id for life. */
export function useTask(id: string): FollowedTask {
  const { current: followed } = useRef<FollowedTask>({ events: [] });
  const isDrawPending = useRef(false);
  const [, setDrawn] = useState(0);

  function onItem(item: TaskFeedItem): void {
    const { task, events } = followed;
    if (item.type === "task") followed.task = item.task;
    else {
      // Each connection starts again from the first event, which the task may already have had applied.
      if (item.seq > (events.at(-1)?.seq ?? 0)) events.push(item);
      if (task && item.seq > task.seq) applyEvent(task, item);
    }
    if (isDrawPending.current) return;
    isDrawPending.current = true;
    const draw = (at: number): void => {
      isDrawPending.current = false;
      setDrawn(at);
    };
    setTimeout(() => requestAnimationFrame(draw), events.length * REST_MS_PER_EVENT);
  }

  const isComplete = (): boolean => {
    const { task, events } = followed;
    return task !== undefined && isFinished(task.state) && events.at(-1)?.seq === task.seq;
  };
  const error = useStream("watch-task", { id }, { onItem, isComplete, active: useVisible() });
  return { ...followed, error };
}
