// What is done about each piece of a page's pending work. It runs in the page, on a plan that `waiting.ts` makes.
import { LOAD, type PendingWork } from "../page/tracker/channel.ts";
import { DURATIONS } from "./rules.ts";

/** How far one action's work is followed. */
export interface Follow {
  /** The longest timer. */
  reachMs: number;
  /** A ticker may be a countdown to the work. */
  countdowns?: boolean;
  /** The timer that follows a request is the pause before a retry, or before the next look at a job. */
  retry?: boolean;
  job?: boolean;
}

export interface Plan {
  actions: Record<number, Follow | undefined>;
  /** What the document began as it loaded is waited for too. */
  load?: boolean;
  /** The addresses of open requests that are not waited for. */
  ignored: string[];
}

/** To `forward` a timer is to run it early, once nothing else is under way. That counts as waiting. */
export type Treatment = "wait" | "forward" | "skip";

const BRIEF: Follow = { reachMs: DURATIONS.briefTimer };

function treatTimer(work: PendingWork, { reachMs, countdowns, retry, job }: Follow): Treatment {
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
  // After a socket's message, it is most often the limit for the next heartbeat.
  if (delayMs > reachMs || work.own || after === "message") return "skip";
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
