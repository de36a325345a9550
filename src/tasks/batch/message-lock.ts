import type { BrowserSession } from "../../core/browser.ts";
import type { RegisteredTool, ToolResult } from "../../core/tool.ts";

type Wait = (turn: Promise<unknown>) => Promise<unknown>;

/**
 * Many sites keep the answer to a save in the login's session, and show it on whichever page is loaded next. There, no
 * row may load a page while another saves. Every site is taken for one of those until a row has shown that it is not.
 */
export class MessageLock {
  #isNeeded?: boolean;
  #lastSave: Promise<unknown> = Promise.resolve();
  #loads: Promise<unknown>[] = [];

  rowSucceeded(): void {
    this.#isNeeded ??= false;
  }

  /** Runs a tool's call when its turn has come. */
  async run(
    { traits, readOnly }: RegisteredTool,
    browser: BrowserSession,
    wait: Wait,
    call: () => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const saves = !readOnly && (traits?.navigates || !(traits?.typedArg ?? traits?.edits));
    if (!traits || !(saves || traits.navigates)) return await call();
    const done = Promise.withResolvers<void>();
    try {
      if (this.#isNeeded !== false) await wait(this.#enqueue(saves, done.promise));
      const before = browser.sharedPageLoads;
      const result = await call();
      const saved = result.page?.writes.some(({ signsIn }) => !signsIn);
      if (saved && browser.sharedPageLoads !== before) this.#isNeeded = true;
      return result;
    } finally {
      done.resolve();
    }
  }

  #enqueue(saves: boolean, done: Promise<void>): Promise<unknown> {
    const turn = Promise.allSettled([this.#lastSave, ...(saves ? this.#loads.splice(0) : [])]).then(() => {});
    const over = turn.then(() => done);
    if (saves) this.#lastSave = over;
    else this.#loads.push(over);
    return turn;
  }
}
