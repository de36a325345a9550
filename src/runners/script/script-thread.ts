import { untilAborted } from "../../core/abort.ts";
import { ErrandError, toErrandError } from "../../core/error.ts";
import { isFailure, PageError } from "../../core/page.ts";
import { dialogText, failuresText } from "../../core/page-text.ts";
import type { RunContext } from "../../core/tool.ts";
import { loadError } from "../../tools/load-failure.ts";
import type { FromThread, ToThread } from "./protocol.ts";
import source from "./thread.bundle.ts";

const THREAD_URL = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));

/** Bun reports an uncaught error with an excerpt of the source above it. */
function uncaughtReason(report: string): string {
  return /^\w*error: (.*)$/im.exec(report)?.[1] ?? report;
}

/** One thread with the script loaded, running one task at a time. Ending it stops even an endless loop. */
export class ScriptThread {
  readonly #worker = new Worker(THREAD_URL);
  readonly #unread = new Int32Array(new SharedArrayBuffer(4));
  readonly #marked = new Int32Array(new SharedArrayBuffer(4));
  readonly #loaded = Promise.withResolvers<void>();
  #job?: { ctx: RunContext; result: PromiseWithResolvers<unknown>; lastError?: ErrandError; failedActions: string[] };
  #lastCtx?: RunContext;
  #idle = Promise.withResolvers<void>();
  alive = true;

  constructor(private readonly file: string) {
    this.#worker.addEventListener("message", ({ data }) => this.#receive(data));
    this.#worker.addEventListener("error", ({ message }) => {
      const { log, taskId, secrets } = this.#lastCtx ?? {};
      log?.error({ task: taskId, stack: secrets?.mask(message) }, "The script left an error uncaught");
      this.#die(`The script failed: ${uncaughtReason(message)}`);
    });
    this.#worker.addEventListener("close", () => this.#die("The script called process.exit() instead of returning."));
    this.#send({ type: "load", file, unread: this.#unread, marked: this.#marked });
  }

  get loaded(): Promise<void> {
    return this.#loaded.promise;
  }

  /** Resolves when nothing that the last task started is pending any more, or the thread has ended. */
  get idle(): Promise<void> {
    return this.#idle.promise;
  }

  async run(task: string, ctx: RunContext): Promise<unknown> {
    const { owner, contextId, taskId, message, history, pagesReloaded, outputSchema, signal } = ctx;
    const info = { owner, contextId, taskId, message, history, pagesReloaded, outputSchema };
    try {
      await untilAborted(this.loaded, signal);
      this.#lastCtx = ctx;
      this.#idle = Promise.withResolvers();
      this.#job = { ctx, result: Promise.withResolvers(), failedActions: [] };
      this.#send({ type: "run", task, info, workspaceDir: ctx.workspace.dir });
      const value = await untilAborted(this.#job.result.promise, signal);
      const dialog = ctx.browser?.page?.dialog;
      if (dialog) throw new ErrandError("failed", `The script returned too early. ${dialogText(dialog)}`);
      for (const failure of this.#job.failedActions) ctx.warn(`The script caught a failure: ${failure}`);
      return value;
    } finally {
      this.#job = undefined;
      if (signal.aborted) this.end();
    }
  }

  end(): void {
    this.alive = false;
    this.#worker.terminate();
    this.#idle.resolve();
  }

  #send(message: ToThread): void {
    if (this.alive) this.#worker.postMessage(message);
  }

  #receive(message: FromThread): void {
    Atomics.sub(this.#unread, 0, 1);
    Atomics.notify(this.#unread, 0);
    if (message.type === "request") {
      void this.#serve(message);
    } else if (message.type === "mark") {
      this.#job?.ctx.sideEffect().then(
        () => {
          Atomics.add(this.#marked, 0, 1);
          Atomics.notify(this.#marked, 0);
        },
        (error) => this.#fail(error),
      );
    } else if (message.type === "idle") {
      this.#idle.resolve();
    } else if (message.type === "loaded") {
      if (message.failure) this.#fail(loadError("ERRAND_HEADLESS_SCRIPT", this.file, message.failure));
      else this.#loaded.resolve();
    } else if ("value" in message) {
      this.#job?.result.resolve(message.value);
    } else {
      const { kind, message: text, stack } = message.failure;
      // A call's error that the script let through gets back the data that could not cross to the thread.
      const cause = this.#job?.lastError?.message === text ? this.#job.lastError : undefined;
      this.#job?.result.reject(
        kind ? new ErrandError(kind, text, { cause }) : Object.assign(new Error(text), { stack }),
      );
    }
  }

  async #serve({ id, method, args }: FromThread & { type: "request" }): Promise<void> {
    if (!this.#job) return;
    try {
      const pending = Reflect.apply(this.#job.ctx[method], undefined, args);
      if (id !== undefined) this.#send({ type: "reply", id, value: await pending });
    } catch (thrown) {
      const { kind, message } = toErrandError(thrown);
      if (this.#job && thrown instanceof ErrandError) this.#job.lastError = thrown;
      if (thrown instanceof PageError && thrown.page.events.some(isFailure)) {
        this.#job?.failedActions.push(failuresText(thrown.page.events.filter(isFailure)));
      }
      if (id === undefined) this.#fail(new ErrandError(kind, message));
      else this.#send({ type: "reply", id, failure: { kind, message } });
    }
  }

  #die(reason: string): void {
    if (this.alive) this.#fail(new ErrandError("failed", reason));
  }

  #fail(error: ErrandError): void {
    this.end();
    this.#loaded.reject(error);
    this.#job?.result.reject(error);
  }
}
