import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import type { Runner } from "../../core/tool.ts";
import { ScriptThread } from "./script-thread.ts";

const LOAD_SECS = 30;
const SWEEP_MS = 10_000;

export interface ScriptRunner extends Disposable {
  run: Runner;
}

/** Loads HEADLESS_SCRIPT, failing if it does not load. Threads are reused, and ended when they go unused. */
export async function createScriptRunner(path: string): Promise<ScriptRunner> {
  const file = resolve(path);
  if (!existsSync(file)) throw new ErrandError("invalid", `ERRAND_HEADLESS_SCRIPT: ${file} does not exist.`);
  const first = new ScriptThread(file);
  const timeout = AbortSignal.timeout(LOAD_SECS * 1000);
  await untilAborted(first.loaded, timeout).catch((error) => {
    first.end();
    if (!timeout.aborted) throw error;
    throw new ErrandError("invalid", `ERRAND_HEADLESS_SCRIPT: ${file} was still loading after ${LOAD_SECS} s.`);
  });

  /** The one used last comes last, so that a burst's extra threads sink to the front and are ended. */
  const idle = [first];
  let unusedSinceSweep = 0;
  const sweep = setInterval(() => {
    for (const thread of idle.splice(0, Math.min(unusedSinceSweep, idle.length - 1))) thread.end();
    unusedSinceSweep = idle.length;
  }, SWEEP_MS).unref();

  const take = (): ScriptThread => {
    const thread = idle.pop() ?? new ScriptThread(file);
    unusedSinceSweep = Math.min(unusedSinceSweep, idle.length);
    return thread.alive ? thread : take();
  };
  return {
    async run(task, ctx) {
      const thread = take();
      try {
        return await thread.run(task, ctx);
      } finally {
        if (thread.alive) idle.push(thread);
      }
    },
    [Symbol.dispose]() {
      clearInterval(sweep);
      for (const thread of idle.splice(0)) thread.end();
    },
  };
}
