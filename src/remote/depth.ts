import { ErrandError } from "../core/error.ts";
import type { Message, Metadata } from "../core/message.ts";
import { DEPTH_KEY } from "../core/remote.ts";

const MAX_DEPTH = 5;

/** The metadata for delegating this request's work. Refuses past the depth limit. */
export function delegationMetadata(request: Message): Metadata {
  const depth = Math.max(Number(request.metadata?.[DEPTH_KEY]) || 0, 0);
  if (depth >= MAX_DEPTH) {
    throw new ErrandError(
      "failed",
      `Not called: this work is at the depth limit, having passed between agents ${MAX_DEPTH} times. ` +
        "Check that they do not call each other in a circle.",
    );
  }
  return { [DEPTH_KEY]: depth + 1 };
}
