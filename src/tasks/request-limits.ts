import { ErrandError, invalid } from "../core/error.ts";
import { LIMITS } from "../core/limits.ts";
import type { Message } from "../core/message.ts";

/** The limits on a message, the same through every API. */
export function checkMessage({ parts, contextId }: Message): void {
  if (parts.length > LIMITS.partsPerMessage) {
    throw new ErrandError("too-large", `A message holds at most ${LIMITS.partsPerMessage} parts.`, { field: "parts" });
  }
  if (parts.reduce((chars, part) => chars + (part.kind === "text" ? part.text.length : 0), 0) > LIMITS.promptChars) {
    throw new ErrandError("too-large", `A message's text is at most ${LIMITS.promptChars} characters; send a file.`);
  }
  if (contextId !== undefined && (contextId.length > LIMITS.idChars || !contextId.isWellFormed())) {
    throw invalid(`A contextId is valid text of at most ${LIMITS.idChars} characters.`, "contextId");
  }
}
