import type { TaskState } from "../../core/task.ts";
import type { IconName } from "../views/icon.tsx";

export type Tone = "neutral" | "active" | "waiting" | "good" | "bad";

export const STATE_STYLES: Record<TaskState, { label: string; tone: Tone; icon: IconName }> = {
  queued: { label: "Queued", tone: "neutral", icon: "clock" },
  running: { label: "Running", tone: "active", icon: "spinner" },
  "input-required": { label: "Needs an answer", tone: "waiting", icon: "question" },
  "auth-required": { label: "Needs a login", tone: "waiting", icon: "question" },
  succeeded: { label: "Succeeded", tone: "good", icon: "check" },
  failed: { label: "Failed", tone: "bad", icon: "cross" },
  canceled: { label: "Canceled", tone: "neutral", icon: "minus" },
  rejected: { label: "Rejected", tone: "bad", icon: "minus" },
};
