import { untilAborted } from "./core/abort.ts";
import { ErrandError } from "./core/error.ts";

const TIMEOUT_MS = 60_000;

/** For a `*.bundle.ts` module: an entry file and all that it imports, as one script. By default it is for a thread. */
export const bundle = async (entry: string, options: Partial<Bun.BuildConfig> = { target: "bun" }): Promise<string> =>
  ((await Bun.build({ ...options, entrypoints: [entry] })).outputs[0] as Blob).text();

/** The same, as a plain script for a page or a sandbox. In ASCII, an engine holds it in half the memory and parses it sooner. */
export async function bundleScript(entry: string): Promise<string> {
  const code = await bundle(entry, { format: "iife", minify: true, banner: '"use strict";' });
  return code.replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A job that a document can make take any time runs in a thread of its own, so that the server goes on meanwhile. */
export function threadJob<Input, Result>(load: () => Promise<{ default: string }>, timeoutMs = TIMEOUT_MS) {
  let url: Promise<string> | undefined;
  return async (input: Input, subject: string, signal: AbortSignal): Promise<Result> => {
    url ??= load().then((code) => URL.createObjectURL(new Blob([code.default], { type: "text/javascript" })));
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    const refuse = (why: string): void => reject(new ErrandError("failed", `${subject} cannot be read: ${why}.`));
    const worker = new Worker(await url);
    using _timer = setTimeout(refuse, timeoutMs, `it takes over ${timeoutMs / 1000} s`);
    try {
      worker.onmessage = ({ data }) => ("problem" in data ? refuse(data.problem) : resolve(data.result));
      worker.onerror = ({ message }) => reject(new Error(message));
      worker.postMessage(input, input instanceof ArrayBuffer ? [input] : []);
      return await untilAborted(promise, signal);
    } finally {
      worker.terminate();
    }
  };
}
