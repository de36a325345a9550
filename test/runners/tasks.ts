import { callTool as replyParts } from "../support/tools.ts";
import { until } from "../support/wait.ts";

/** The task once it has finished or asks a question. */
export function settled(errand, id) {
  return until(
    async () => {
      const task = await (await errand.fetch(`/tasks/${id}`)).json();
      return !["queued", "running"].includes(task.status) && task;
    },
    `task ${id}`,
    170_000,
  );
}

export async function runTask(errand, task, more = {}) {
  const { id } = await (await errand.post("/tasks", { task, ...more })).json();
  return settled(errand, id);
}

export async function send(errand, parts, more = {}) {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts, ...more };
  return (await errand.post("/a2a/v1/message:send", { message })).json();
}

/** A direct call's text, or its `{error, type}`. */
export async function callTool(errand, tool, args, contextId) {
  const [part] = await replyParts(errand, tool, args, { contextId });
  return part.text ?? part.data;
}
