import { setTimeout as sleep } from "node:timers/promises";
import { ErrandError } from "../../core/error.ts";
import type { RunContext } from "../../core/tool.ts";
import { classifyFailure } from "./provider-errors.ts";
import type { Model } from "./providers.ts";
import { type ModelRequest, type Reply, streamReply } from "./stream.ts";
import type { Transcript } from "./transcript.ts";

const TRIES = 5;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 120_000;
const IMAGE_TOO_BIG = /exceed|too (large|big)|dimension|could not process|invalid image/i;

/** The model's next reply. Transient failures are waited out, and a request that it cannot take is cut to fit. */
export async function requestReply(
  model: Model,
  transcript: Transcript,
  request: Omit<ModelRequest, "prompt">,
  ctx: Pick<RunContext, "signal" | "progress">,
): Promise<Reply> {
  for (let failures = 0; ; ) {
    if (!model.seesImages) transcript.dropImages("this model takes no images");
    try {
      return await streamReply(model, { ...request, prompt: transcript.prompt() }, ctx.signal);
    } catch (error) {
      ctx.signal.throwIfAborted();
      const { kind, message, retryAfterMs } = classifyFailure(error, model, transcript.hasImages());
      if (kind === "permanent") throw new ErrandError("failed", message);
      if (kind === "images") {
        if (IMAGE_TOO_BIG.test(message)) transcript.dropImages("the provider could not take it");
        else model.seesImages = false;
      } else if (kind === "too-long") {
        if (transcript.shrink()) continue;
        throw new ErrandError("failed", `The task is too long for the context of ${model.name} (${message}).`);
      } else {
        const waitMs = retryAfterMs ?? FIRST_WAIT_MS * 2 ** failures * (1 - Math.random() / 4);
        const wait = `${Math.ceil(waitMs / 1000)} s`;
        if (++failures === TRIES || waitMs > LONGEST_WAIT_MS) {
          const why = failures === TRIES ? `failed ${TRIES} times in a row` : `asks for a wait of ${wait}`;
          throw new ErrandError("failed", `The provider of ${model.name} ${why} (${message}). Try again later.`);
        }
        ctx.progress(`The model did not answer (${message}). Trying again in ${wait}.`);
        await sleep(waitMs, undefined, { signal: ctx.signal });
      }
    }
  }
}
