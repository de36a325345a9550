import { ErrandError, messageOf } from "../core/error.ts";
import type { Logger } from "../core/log.ts";

const GONE =
  /(Target|Session|Connection) closed|No (target|session|dialog)|not found|Failed to find (browser )?context|(Cannot|Could not) find|No (node|frame|script)|Inspected target|not belong|Not attached|Invalid InterceptionId|timed out/i;

/** For `catch`, where a page that has closed or hung is expected and shows elsewhere. Any other error is logged. */
export function logUnlessGone(log: Logger): (error: unknown) => undefined {
  return (err) => {
    if (!(err instanceof ErrandError) && !GONE.test(messageOf(err))) log.warn({ err }, "A browser command failed");
  };
}
