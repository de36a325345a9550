import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import type { Runner } from "../../core/tool.ts";
import { ScriptThread } from "./script-thread.ts";

const LOAD_SECS = 30;

export interface ScriptRunner extends Disposable {
  run: Runner;
}

/** Loads HEADLESS_SCRIPT, failing if it does not load. Threads are reused, up to `maxIdle` of them. */
export async function createScriptRunner(path: string, maxIdle: number): Promise<ScriptRunner> {
  const file = resolve(path);
  if (!existsSync(file)) throw new ErrandError("invalid", `ERRAND_HEADLESS_SCRIPT: ${file} does not exist.`);
  const first = new ScriptThread(file);
  const patience = AbortSignal.timeout(LOAD_SECS * 1000);
  await untilAborted(first.loaded, patience).catch((error) => {
    first.end();
    if (!patience.aborted) throw error;
    throw new ErrandError("invalid", `ERRAND_HEADLESS_SCRIPT: ${file} was still loading after ${LOAD_SECS} s.`);
  });

  let idle = [first];
  return {
    async run(task, ctx) {
      idle = idle.filter(({ alive }) => alive);
      const thread = idle.pop() ?? new ScriptThread(file);
      try {
        return await thread.run(task, ctx);
      } finally {
        if (idle.length < maxIdle) idle.push(thread);
        else thread.end();
      }
    },
    [Symbol.dispose]() {
      for (const thread of idle.splice(0)) thread.end();
    },
  };
}
