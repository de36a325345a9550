import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import type { Runner } from "../../core/tool.ts";
import { ScriptThread } from "./script-thread.ts";
import { ThreadPool } from "./thread-pool.ts";

const LOAD_SECS = 30;

export interface ScriptRunner extends Disposable {
  run: Runner;
}

/** Loads HEADLESS_SCRIPT, failing if it does not load. */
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

  const pool = new ThreadPool(file, first);
  return { run: (task, ctx) => pool.run(task, ctx), [Symbol.dispose]: () => pool.close() };
}
