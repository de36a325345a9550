import type { Caller } from "../../core/task.ts";
import type { RunContext } from "../../core/tool.ts";
import { ScriptThread } from "./script-thread.ts";

/** How long what a finished task left pending may go on, and how long a thread waits for its caller's next task. */
const LINGER_MS = 5000;
const IDLE_MS = 20_000;
/** Threads without a task, past which the one that has been so longest is ended. */
const MAX_RESTING = 64;

interface Resting {
  caller: Caller;
  idle: boolean;
  expiry: Timer;
}

/** A thread serves one caller, and takes a further task only when nothing of the last one is pending. */
export class ThreadPool {
  readonly #file: string;
  /** In the order in which their tasks ended. */
  readonly #resting = new Map<ScriptThread, Resting>();
  /** Loaded, and never used. */
  #fresh?: ScriptThread;

  constructor(file: string, fresh: ScriptThread) {
    this.#file = file;
    this.#fresh = fresh;
  }

  async run(task: string, ctx: RunContext): Promise<unknown> {
    const thread = this.#take(ctx.owner);
    try {
      return await thread.run(task, ctx);
    } finally {
      if (thread.alive) this.#rest(thread, ctx.owner);
    }
  }

  close(): void {
    this.#fresh?.end();
    for (const thread of this.#resting.keys()) this.#end(thread);
  }

  /** The one used last, so that a burst's extra threads go unused and expire. */
  #take(caller: Caller): ScriptThread {
    const [own] = [...this.#resting].findLast(([{ alive }, it]) => alive && it.idle && it.caller === caller) ?? [];
    if (own) return this.#remove(own);
    const thread = this.#fresh?.alive ? this.#fresh : new ScriptThread(this.#file);
    this.#fresh = undefined;
    return thread;
  }

  #rest(thread: ScriptThread, caller: Caller): void {
    const resting = { caller, idle: false, expiry: setTimeout(() => this.#end(thread), LINGER_MS).unref() };
    this.#resting.set(thread, resting);
    const [oldest = thread] = this.#resting.keys();
    if (this.#resting.size > MAX_RESTING) this.#end(oldest);
    void thread.idle.then(() => {
      if (!thread.alive) return void this.#remove(thread);
      clearTimeout(resting.expiry);
      Object.assign(resting, { idle: true, expiry: setTimeout(() => this.#end(thread), IDLE_MS).unref() });
    });
  }

  #end(thread: ScriptThread): void {
    this.#remove(thread).end();
  }

  #remove(thread: ScriptThread): ScriptThread {
    clearTimeout(this.#resting.get(thread)?.expiry);
    this.#resting.delete(thread);
    return thread;
  }
}
