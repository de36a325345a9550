import { applyEvent, type TaskEvent } from "../../core/event.ts";
import type { TaskService } from "../../core/service.ts";
import { beforeEvents, type Task } from "../../core/task.ts";
import type { Deliveries } from "../../tasks/push/webhook.ts";
import type { SseFrame } from "../http/sse.ts";
import { toView } from "../task-view.ts";

function frameOf(event: TaskEvent, task: Task): Omit<SseFrame, "id"> | undefined {
  switch (event.type) {
    case "status":
      return { event: "status", data: toView(task) };
    case "step":
      return { event: "step", data: event.step };
    case "progress":
      return { event: "step", data: { text: event.text, emitted: event.emitted } };
    case "row": {
      const { row, status, output, error, files, receipt } = event;
      return { event: "row", data: { row, status, output, error, files, receipt } };
    }
    case "row-again":
      return event.text ? { event: "step", data: { row: event.row, text: event.text } } : undefined;
    case "model-call": {
      const { inputTokens, outputTokens, ms, note } = event.call;
      const tokens = { input_tokens: inputTokens, output_tokens: outputTokens };
      return { event: "step", data: { model_call: tokens, ms, text: note } };
    }
    default:
      return undefined;
  }
}

/** The task's whole story, or what came after `afterSeq`. Each status shows the task as it then stood. */
export async function* taskFrames(
  service: TaskService,
  stored: Task,
  afterSeq: number | undefined,
  signal: AbortSignal,
): AsyncIterable<SseFrame> {
  const task = beforeEvents(stored);
  if (afterSeq === undefined) yield { event: "status", id: 0, data: toView(task) };
  for await (const event of service.events(stored, 0, signal)) {
    applyEvent(task, event);
    const frame = event.seq > (afterSeq ?? 0) && frameOf(event, task);
    if (frame) yield { ...frame, id: event.seq };
  }
}

/** What marks a webhook as the task API's. */
export const WEBHOOK_VERSION = "tasks";

/** Such a webhook gets the task at each change of status. */
export function statusNotifications(service: TaskService): Deliveries {
  return async function* (task, _, afterSeq, signal) {
    for await (const { event, id, data } of taskFrames(service, task, afterSeq, signal)) {
      if (event === "status") yield { seq: Number(id), contentType: "application/json", body: JSON.stringify(data) };
    }
  };
}
