import { ErrandError, messageOf } from "../core/error.ts";
import type { Logger } from "../core/log.ts";

/** Chromium's errors for a command whose document, frame or tab has been replaced or closed. */
const PAGE_GONE =
  /context|Inspected target|frame for given id|(find object|node) with given id|No node|Session|Target closed|was collected/i;
/** These are expected in background work too, but say that something else has gone or hung. */
const OTHER_EXPECTED =
  /Connection closed|No (target|dialog|frame|script)|not found|(Cannot|Could not) find|not belong|Not attached|Invalid InterceptionId|timed out/i;

export function isPageGone(error: unknown): boolean {
  return !(error instanceof ErrandError) && PAGE_GONE.test(messageOf(error));
}

/** Puppeteer's own errors for a command that was cut off, because its tab closed or Chromium stopped. */
export function isDisconnected(error: unknown): boolean {
  return error instanceof Error && ["TargetCloseError", "ConnectionClosedError"].includes(error.name);
}

/** For `catch`, where a page that has closed or hung is expected and shows elsewhere. Any other error is logged. */
export function logUnlessGone(log: Logger): (error: unknown) => undefined {
  return (err) => {
    const message = messageOf(err);
    // A bug's message may well mention a context or a session too.
    const isGone = isDisconnected(err) || (message.startsWith("Protocol error") && isPageGone(err));
    if (!(err instanceof ErrandError || isGone || OTHER_EXPECTED.test(message)))
      log.warn({ err }, "A browser command failed");
  };
}
