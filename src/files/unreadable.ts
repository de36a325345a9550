import { messageOf } from "../core/error.ts";

/** The file is at fault, and not Errand. The message goes after "NAME cannot be read:". */
export class Unreadable extends Error {}

/** Parsers throw errors of any type at a damaged file. */
export async function orDamaged<T>(parse: () => T | Promise<T>): Promise<T> {
  try {
    return await parse();
  } catch (error) {
    throw error instanceof Unreadable ? error : new Unreadable(`it is damaged (${messageOf(error)})`);
  }
}

/** The thread's side of `threadJob`. */
export function serveJob<Input>(job: (input: Input) => unknown): void {
  addEventListener("message", async ({ data }: MessageEvent<Input>) => {
    try {
      postMessage({ result: await job(data) });
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      postMessage({ problem: error.message });
    }
  });
}
