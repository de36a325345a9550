import type { ScreenFrame } from "../../core/browser.ts";
import type { ContextControl } from "../../core/queue.ts";
import type { ToolReply } from "../../core/service.ts";
import type { ContextRef, Task } from "../../core/task.ts";
import type { Router } from "./router.ts";

/** A slow viewer gets the newest frame, and holds up the next until it has taken it. */
async function* framesOf(router: Router, ref: ContextRef, signal: AbortSignal): AsyncIterable<ScreenFrame> {
  const done = new AbortController();
  const { readable, writable } = new TransformStream<ScreenFrame, ScreenFrame>();
  const writer = writable.getWriter();
  const emit = (frame: unknown): Promise<void> => writer.write(frame as ScreenFrame).catch(() => {});
  router
    .call({ op: "watchScreen", ref }, { signal: AbortSignal.any([signal, done.signal]), emit })
    .then(
      () => writer.close(),
      (error) => (signal.aborted ? writer.close() : writer.abort(error)),
    )
    .catch(() => {});
  try {
    yield* readable;
  } finally {
    done.abort();
  }
}

/** The worker that holds a context, wherever it is. */
export function fleetContextControl(router: (forNewWork?: boolean) => Router): ContextControl {
  return {
    cancel: async (ref) => void (await router().call({ op: "cancel", ref })),
    answer: async (ref, message) => (await router().call({ op: "answer", ref, message })) as Task,
    async callTool(ref, call, signal, onProgress) {
      const emit = async (text: unknown): Promise<void> => onProgress?.(text as string);
      return (await router(true).call({ op: "callTool", ref, call }, { signal, emit })) as ToolReply;
    },
    closeContext: async (ref) => (await router().call({ op: "closeContext", ref })) as boolean,
    saveProfile: async (ref, name) => ((await router().call({ op: "saveProfile", ref, name })) ?? []) as string[],
    controlScreen: async (ref, command) => void (await router().call({ op: "controlScreen", ref, command })),
    async *watchScreen(ref, signal) {
      yield* framesOf(router(), ref, signal);
    },
  };
}
