// Decides whether to wait for a page's pending work, run it early or skip it. Runs in the page, on `waiting.ts`'s plan.
import { LOAD, type PendingWork } from "../page/tracker/channel.ts";
import { DURATIONS } from "./rules.ts";

/** How far one action's work is followed. */
export interface Follow {
  /** The longest timer to follow. */
  maxTimerMs: number;
  /** Follow repeating timers too, since one may be counting down to the save. */
  countdowns?: boolean;
  /** Wait for the timer after a request, because it is the pause before a retry, or before a job's next poll. */
  retry?: boolean;
  job?: boolean;
}

export interface Plan {
  actions: Record<number, Follow | undefined>;
  /** Also wait for work that the page started while it loaded. */
  load?: boolean;
  /** The addresses of open requests that are not waited for. */
  ignored: string[];
}

/** To `forward` a timer is to run it early, once nothing else is under way. That counts as waiting. */
export type Treatment = "wait" | "forward" | "skip";

const BRIEF: Follow = { maxTimerMs: DURATIONS.briefTimer };

function treatTimer(work: PendingWork, { maxTimerMs, countdowns, retry, job }: Follow): Treatment {
  const { delayMs, after, loop, interval, forwarded, idleMs } = work;
  const isPause = delayMs <= DURATIONS.retry && !work.own;
  if (isPause && retry && after === "failure" && !loop) return "wait";
  if (isPause && job && after && after !== "message" && loop !== "ticker") return "wait";
  if (loop) {
    const isCountdown =
      loop === "ticker" && countdowns && after !== "message" && (!work.own || delayMs <= DURATIONS.briefTimer);
    return isCountdown && delayMs >= DURATIONS.countdownTick && idleMs < DURATIONS.countdown ? "forward" : "skip";
  }
  if (delayMs <= DURATIONS.briefTimer) {
    // After a request, a pause may be there to give the server time.
    const isIdle = !after || (interval && after !== "write");
    return isIdle && work.action !== LOAD && delayMs > DURATIONS.tick ? "forward" : "wait";
  }
  // A long timer after a socket message is usually a heartbeat's timeout.
  if (delayMs > maxTimerMs || work.own || after === "message") return "skip";
  // A page that pauses between its writes may be keeping to a rate limit.
  return forwarded && after === "write" && delayMs <= DURATIONS.pause ? "wait" : "forward";
}

export function treatmentOf(work: PendingWork, plan: Plan): Treatment {
  const follow = plan.actions[work.action] ?? (work.current || (work.action === LOAD && plan.load) ? BRIEF : undefined);
  if (!follow || work.overdue) return "skip";
  if (work.type === "timer") return treatTimer(work, follow);
  if (work.type === "request" && plan.ignored.includes(work.label)) return "skip";
  return !work.loop || (work.loop === "poll" ? follow.job : follow.countdowns) ? "wait" : "skip";
}
