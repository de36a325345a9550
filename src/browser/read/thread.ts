import { untilAborted } from "../../core/abort.ts";

const TIMEOUT_MS = 60_000;

/** A job that a document can make take any time runs in a thread of its own, so that the server goes on meanwhile. */
export function threadJob<Input, Result>(
  load: () => Promise<{ default: string }>,
): (order: Input, signal: AbortSignal) => Promise<{ result: Result } | { problem: string }> {
  let url: Promise<string> | undefined;
  return async (input, signal) => {
    url ??= load().then((code) => URL.createObjectURL(new Blob([code.default], { type: "text/javascript" })));
    const { promise, resolve } = Promise.withResolvers<{ result: Result } | { problem: string }>();
    const worker = new Worker(await url);
    const timer = setTimeout(resolve, TIMEOUT_MS, { problem: `it takes over ${TIMEOUT_MS / 1000} s` });
    try {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => resolve({ problem: message });
      worker.postMessage(input, input instanceof ArrayBuffer ? [input] : []);
      return await untilAborted(promise, signal);
    } finally {
      clearTimeout(timer);
      worker.terminate();
    }
  };
}
