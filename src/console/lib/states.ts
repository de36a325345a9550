import type { TaskState } from "../../core/task.ts";
import type { IconName } from "../views/icon.tsx";

export const STATE_LABELS: Record<TaskState, string> = {
  queued: "Queued",
  running: "Running",
  "input-required": "Needs an answer",
  "auth-required": "Needs a login",
  succeeded: "Succeeded",
  failed: "Failed",
  canceled: "Canceled",
  rejected: "Rejected",
};

export type Tone = "neutral" | "active" | "waiting" | "good" | "bad";

export const STATE_STYLES: Record<TaskState, { tone: Tone; icon: IconName }> = {
  queued: { tone: "neutral", icon: "clock" },
  running: { tone: "active", icon: "spinner" },
  "input-required": { tone: "waiting", icon: "question" },
  "auth-required": { tone: "waiting", icon: "question" },
  succeeded: { tone: "good", icon: "check" },
  failed: { tone: "bad", icon: "cross" },
  canceled: { tone: "neutral", icon: "minus" },
  rejected: { tone: "bad", icon: "minus" },
};
