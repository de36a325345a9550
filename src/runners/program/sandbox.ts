import { untilAborted } from "../../core/abort.ts";
import { within } from "../../core/time.ts";
import { CPU_SECS, type FromSandbox, OUT_OF_CPU, type ToSandbox } from "./protocol.ts";
import source from "./sandbox.bundle.ts";

/** QuickJS checks no deadline inside a built-in such as `indexOf`, so the process is killed a little after it. */
const KILL_AFTER_MS = (CPU_SECS + 4) * 1000;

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
        this.#death = { type: "threw", message: `Its sandbox stopped (${signal ?? `exit code ${code}`}).` };
        this.#next.resolve(this.#death);
      },
    });
  }

  /** Lets the program run on, and gives what it does next. */
  async send(message: ToSandbox, signal: AbortSignal): Promise<FromSandbox> {
    if (this.#death) return this.#death;
    this.#next = Promise.withResolvers();
    this.#process.send(message);
    const next = await within(KILL_AFTER_MS, untilAborted(this.#next.promise, signal));
    return next ?? { type: "threw", message: OUT_OF_CPU };
  }

  [Symbol.dispose](): void {
    this.#process.kill("SIGKILL");
  }
}
