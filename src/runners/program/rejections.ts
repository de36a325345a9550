// Runs inside QuickJS. See compile.ts for how async functions come to use this Promise.

const unhandled = new Map<WatchedPromise, unknown>();
/** Watching a promise makes another, which must not be watched in turn. */
let startingWatch = false;

export class WatchedPromise extends Promise<unknown> {
  #handled = false;

  constructor(executor: ConstructorParameters<typeof Promise<unknown>>[0]) {
    super(executor);
    if (startingWatch) return;
    startingWatch = true;
    super.then(undefined, (reason) => this.#handled || unhandled.set(this, reason));
    startingWatch = false;
  }

  // biome-ignore lint/suspicious/noThenProperty: it is a promise, and `await` calls this too
  override then<A, B>(...handlers: Parameters<Promise<unknown>["then"]>): Promise<A | B> {
    this.#handled = true;
    unhandled.delete(this);
    return super.then(...handlers) as Promise<A | B>;
  }
}

/** Why the promises that have no handler were rejected, oldest first. */
export function unhandledRejections(): unknown[] {
  return [...unhandled.values()];
}
