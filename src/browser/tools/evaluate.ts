import { Type } from "@sinclair/typebox";
import type { Protocol } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import type { Action } from "../tab/actions/action.ts";
import { thrownText } from "../tab/errors.ts";
import { awaitImages } from "../tab/settle.ts";
import { TIMEOUTS } from "../tab/timeouts.ts";
import { browserTool } from "./define.ts";
import { perform } from "./perform.ts";

/** Runs code as the page's own. Unless it is open to all, only scripts may call it. */
export function evaluateTool(openToAll: boolean): RegisteredTool {
  return browserTool("evaluate", {
    needs: "act",
    traits: { replayable: true },
    actors: openToAll ? undefined : ["script"],
    openedBy: "ERRAND_POLICY_ALLOW_EVALUATE",
    description: "Run JavaScript in the page.",
    args: { expression: Type.String() },
    async handler({ expression }, ctx) {
      let value: unknown;
      const run = async ({ tab, checkInput }: Action): Promise<void> => {
        const { cdp, frames } = tab;
        await awaitImages(tab);
        const evaluate = async (): Promise<Protocol.Runtime.CallFunctionOnResponse> => {
          // As in a console: `await` is allowed, and the last statement gives the value.
          const made = await cdp.send("Runtime.evaluate", {
            expression,
            replMode: true,
            awaitPromise: true,
            userGesture: true,
          });
          const { objectId } = made.result;
          if (made.exceptionDetails || !objectId) return made;
          const functionDeclaration = 'function () { return typeof this === "function" ? this() : this }';
          return await cdp.send("Runtime.callFunctionOn", {
            objectId,
            functionDeclaration,
            awaitPromise: true,
            returnByValue: true,
          });
        };
        await checkInput?.();
        const { writes } = tab.owner;
        const evaluated = frames.main.guard(evaluate(), TIMEOUTS.scan);
        let reply = await within(TIMEOUTS.script, evaluated);
        // It may be waiting for a write that its caller has yet to approve.
        while (!reply && (writes.isHolding || performance.now() - writes.resumedAt < TIMEOUTS.script))
          reply = await within(TIMEOUTS.script, evaluated);
        if (!reply)
          throw new ErrandError("timeout", `The expression gave no value within ${TIMEOUTS.script / 1000} s.`);
        if (reply.exceptionDetails)
          throw new ErrandError("failed", `The expression threw ${thrownText(reply.exceptionDetails)}`);
        value = reply.result.value ?? reply.result.unserializableValue;
      };
      return await perform(ctx, run, { value: () => value ?? null });
    },
  });
}
