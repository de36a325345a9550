import { untilAborted } from "../core/abort.ts";
import type { ErrandError } from "../core/error.ts";
import type { Step } from "../core/event.ts";
import { isFailure, type PageEvent } from "../core/page.ts";
import { BrowserWorkError } from "../core/page-text.ts";
import { type Effect, effectOf, type Write } from "../core/receipt.ts";
import type { RunContext } from "../core/tool.ts";
import { maskError } from "../tools/errors.ts";
import { finishBrowserWork, withFailures } from "./browser-work.ts";
import type { WorkerDeps } from "./deps.ts";
import { beginBrowser, createRunContext, type TurnSetup } from "./run-context.ts";

/** The site asks for a pause, or its server is down. */
const BUSY_STATUS = /\b(429|502|503|504)\b/;
const NO_CONNECTION = /ERR_(\w*CONNECTION_|SOCKET_NOT_CONNECTED|EMPTY_RESPONSE)/;

/** How one try at a row, a login or a task went. */
export interface Attempt {
  value?: unknown;
  error?: ErrandError;
  writes: Write[];
  effect: Effect;
  /** It met the site's sign-in page. */
  signedOut?: boolean;
  /** It failed for a reason that may pass, at the page with this address. */
  transient?: { url?: string; retryAfterSecs?: number };
}

export interface AttemptOptions {
  signsIn?: boolean;
  /** The work is one of the operator's tools, whose own error says that it has failed. */
  ownTool?: boolean;
}

export const isRefusedLogin = ({ signsIn, outcome, status = 0 }: Write): boolean =>
  Boolean(signsIn) && outcome === "refused" && status > 0 && !BUSY_STATUS.test(String(status));

function transientEvent(events: PageEvent[], wrote: boolean): { retryAfterSecs?: number } | undefined {
  for (const event of events) {
    if (event.type !== "http-error" && event.type !== "request-failed") continue;
    const reason = event.type === "http-error" ? String(event.status) : event.reason;
    // A page that was refused its data fails at a later step, for lack of a field.
    const counts = isFailure(event) || (!wrote && reason.includes("429"));
    if (counts && (BUSY_STATUS.test(reason) || NO_CONNECTION.test(reason))) return event;
  }
}

/** Runs the work until the requests that it began are answered, and says what the site kept. Never throws. */
export async function attempt(
  deps: WorkerDeps,
  given: TurnSetup,
  work: (ctx: RunContext) => unknown,
  { signsIn, ownTool }: AttemptOptions = {},
): Promise<Attempt> {
  const writes = new Map<string, Write>();
  const events: PageEvent[] = [];
  let lastStep: Step | undefined;
  let [pageActions, unfinishedActions, otherEffects] = [0, 0, 0];
  const setup: TurnSetup = {
    ...given,
    record(change) {
      if (change.type !== "write") return given.record(change);
      const write = signsIn ? { ...change.write, signsIn } : change.write;
      writes.set(write.id, write);
      given.record({ ...change, write });
    },
    sideEffect(kind) {
      if (kind?.observed) [pageActions, unfinishedActions] = [pageActions + 1, unfinishedActions + 1];
      else otherEffects++;
      return given.sideEffect(kind);
    },
    onStep(step) {
      if (step.observed) unfinishedActions--;
      if (step.url) lastStep = step;
      events.push(...(step.events ?? []));
      given.onStep?.(step);
    },
  };
  const pagesReloaded = beginBrowser(setup) || given.pagesReloaded;
  const ctx = createRunContext(deps, { ...setup, pagesReloaded });
  const { browser, secrets, signal } = ctx;
  const showsSignIn = async (): Promise<boolean> => !signal.aborted && Boolean(await browser?.showsSignIn());
  let failures: PageEvent[] = [];
  try {
    const value = await untilAborted(work(ctx), signal).finally(async () => {
      if (browser) failures = await finishBrowserWork(browser, secrets, signal);
    });
    if (failures.length > 0) throw new BrowserWorkError(failures);
    signal.throwIfAborted();
    // Work that only reads does not fail at a sign-in page: it reads that page.
    const mayHaveBeenTurnedAway = signsIn || (setup.options.login !== undefined && pageActions === 0);
    const signedOut = mayHaveBeenTurnedAway && lastStep && (await showsSignIn());
    return { value, writes: [...writes.values()], effect: effectOf([...writes.values()], otherEffects > 0), signedOut };
  } catch (thrown) {
    const error = withFailures(maskError(ctx, signal.aborted ? signal.reason : thrown), failures);
    events.push(...failures);
    const all = [...writes.values()];
    // What a stopped page was about to send, it may still send.
    const unobserved =
      unfinishedActions > 0 ||
      (signal.aborted && pageActions > 0) ||
      otherEffects > (ownTool && !signal.aborted ? 1 : 0);
    const isDown = error.kind === "unavailable" || NO_CONNECTION.test(error.message);
    const busy = transientEvent(events, all.length > 0) ?? (isDown ? error : undefined);
    const transient = busy && { url: lastStep?.url, retryAfterSecs: busy.retryAfterSecs };
    const wasTurnedAway = events.some(
      (it) => it.type === "signed-out" || (it.type === "http-error" && it.status === 401),
    );
    const signedOut =
      !transient && !all.some(isRefusedLogin) && (wasTurnedAway || (await showsSignIn().catch(() => false)));
    return { error, writes: all, effect: effectOf(all, unobserved), signedOut, transient };
  }
}
