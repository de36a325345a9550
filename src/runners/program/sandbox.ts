import { untilAborted } from "../../core/abort.ts";
import { type FromSandbox, OUT_OF_CPU, OUT_OF_CPU_SIGNAL, type ToSandbox } from "./protocol.ts";
import source from "./sandbox.bundle.ts";

/**
 * One program's QuickJS, in a process of its own. A thread would not do: ending one does not stop WebAssembly that is
 * running, so a long built-in would hold a core for good.
 */
export class Sandbox implements Disposable {
  readonly #process: Bun.Subprocess;
  #next = Promise.withResolvers<FromSandbox>();
  #death?: FromSandbox;

  constructor() {
    this.#process = Bun.spawn([process.execPath, "--no-orphans", "--no-env-file", "--config=/dev/null", "run", "-"], {
      // The compiled binary then acts as Bun itself.
      env: { BUN_BE_BUN: "1", BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" },
      cwd: "/",
      stdio: [new Blob([source]), "ignore", "ignore"],
      ipc: (message) => this.#next.resolve(message),
      onExit: (_process, code, signal) => {
        const stopped = `Its sandbox stopped (${signal ?? `exit code ${code}`}).`;
        this.#death = { type: "threw", message: String(signal) === OUT_OF_CPU_SIGNAL ? OUT_OF_CPU : stopped };
        this.#next.resolve(this.#death);
      },
    });
  }

  /** Lets the program run on, and gives what it does next. */
  async send(message: ToSandbox, signal: AbortSignal): Promise<FromSandbox> {
    if (this.#death) return this.#death;
    this.#next = Promise.withResolvers();
    this.#process.send(message);
    return await untilAborted(this.#next.promise, signal);
  }

  [Symbol.dispose](): void {
    this.#process.kill("SIGKILL");
  }
}
