// A page often learns that its sign-in or payment window is done by a timer that watches it.
import type { Cause } from "./causes.ts";
import { CHANNEL } from "./channel.ts";
import { hook } from "./hook.ts";
import { subscribe } from "./natives.ts";
import { adoptTimers, causeOf } from "./pending-work.ts";

let popup: { window: Window; cause?: Cause } | undefined;

hook(window, "open", (call) => {
  const opened = call();
  popup = opened ? { window: opened, cause: causeOf() } : undefined;
  return opened;
});

// Once the popup has closed, the timers that watch it belong to the action that closed it.
subscribe(CHANNEL.ask, () => {
  if (!popup?.window.closed) return;
  adoptTimers(popup.cause);
  popup = undefined;
});
