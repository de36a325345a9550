// A worker may delay an action's work before it sends it, so we watch its requests and run its timers early.
import type { CDPSession, Protocol } from "puppeteer-core";
import { within } from "../../core/time.ts";
import { NETWORK } from "../tab/frames.ts";
import type { NavigationTracker } from "../tab/navigation-tracker.ts";
import { WORKER_TRACKER } from "../tab/page-scripts.ts";
import type { NetworkWatch } from "./network.ts";
import { DURATIONS } from "./rules.ts";
import type { SocketWatch } from "./sockets.ts";

const FORWARD = '(...args) => globalThis[Symbol.for("errand.forward")]?.(...args)';

const INSTALL = `if (globalThis.setTimeout && !globalThis[Symbol.for("errand.forward")]) {${WORKER_TRACKER}}; !!globalThis.setTimeout`;

/** A worker that has yet to run has no timers to wrap. It gets them just before its first script. */
async function installTracker(cdp: CDPSession): Promise<void> {
  const paused = new Promise((resolve) => cdp.once("Debugger.paused", resolve));
  const [{ result }] = await Promise.all([
    cdp.send("Runtime.evaluate", { expression: INSTALL }),
    cdp.send("Debugger.enable"),
    cdp.send("Debugger.setInstrumentationBreakpoint", { instrumentation: "beforeScriptExecution" }),
  ]);
  const installed =
    result.value === true ? undefined : paused.then(() => cdp.send("Runtime.evaluate", { expression: INSTALL }));
  await Promise.resolve(installed).finally(() => cdp.send("Debugger.disable"));
}

export class Workers {
  readonly #sessions = new Map<string, CDPSession>();
  /** Workers that did not answer a call, for example because they are blocked on shared memory. */
  readonly #blocked = new WeakSet<CDPSession>();

  constructor(
    private readonly watches: (NetworkWatch | SocketWatch)[],
    private readonly onError: (error: unknown) => undefined,
  ) {}

  /** Sets up a worker that has not run yet, and lets it run. The timers of a worker's own workers are not run early. */
  adopt(
    cdp: CDPSession,
    { type, targetId }: Protocol.Target.TargetInfo,
    tab?: NavigationTracker,
    nested = false,
  ): void {
    for (const [id, { detached }] of this.#sessions) if (detached) this.#sessions.delete(id);
    const commands: Promise<unknown>[] = [];
    // A service worker is announced to each of its pages.
    if (tab && type.endsWith("worker") && !this.#sessions.has(targetId)) {
      for (const watch of this.watches) watch.listen(cdp, tab, type);
      cdp.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
        const child = cdp.connection()?.session(sessionId);
        if (child) this.adopt(child, targetInfo, tab, true);
      });
      commands.push(cdp.send("Network.enable", NETWORK));
      if (type === "worker")
        commands.push(
          cdp.send("Target.setAutoAttach", { autoAttach: true, waitForDebuggerOnStart: true, flatten: true }),
        );
      if (!nested) this.#sessions.set(targetId, cdp);
      commands.push(installTracker(cdp));
    }
    Promise.all([...commands, cdp.send("Runtime.runIfWaitingForDebugger")]).catch(this.onError);
  }

  get any(): boolean {
    return this.#sessions.values().some(({ detached }) => !detached);
  }

  /** Runs each worker's next timeout that was set since that time, or its intervals. Says whether more may follow. */
  async forward(since: number, withIntervals: boolean): Promise<boolean> {
    const args = [performance.now() - since, DURATIONS.timerAfterSave, withIntervals];
    const sessions = [...this.#sessions.values()].filter((cdp) => !cdp.detached && !this.#blocked.has(cdp));
    const answers = sessions.map(async (cdp) => {
      const call = cdp.send("Runtime.evaluate", { expression: `(${FORWARD})(${args})`, awaitPromise: true });
      const reply = await within(
        DURATIONS.read,
        call.catch(() => ({ result: { value: false } })),
      );
      if (!reply) this.#blocked.add(cdp);
      return reply?.result.value === true;
    });
    return (await Promise.all(answers)).includes(true);
  }
}
