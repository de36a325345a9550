// A page often learns that its sign-in or payment window is done by a timer that reads `closed`.
import { CHANNEL } from "./channel.ts";
import { hook } from "./hook.ts";
import { matches, subscribe } from "./natives.ts";
import { BACKGROUND, enterAction, finish, start, type Work } from "./pending-work.ts";

const READS_CLOSED = /\.closed\b/;
const NEXT_ROUND_MS = 2000;

let popup: { window: Window; watched?: boolean; wait?: Work } | undefined;

hook(window, "open", (call) => {
  const opened = call();
  popup = opened ? { window: opened } : undefined;
  return opened;
});

subscribe(CHANNEL.ask, () => {
  if (popup?.watched && popup.window.closed)
    popup.wait ??= start({ key: "popup", label: "the end of a popup", timeoutMs: NEXT_ROUND_MS });
});

export function noteTimer(source: string): void {
  if (popup && matches(READS_CLOSED, source)) popup.watched = true;
}

/** The round that finds the popup closed goes on with the action that closed it. */
export function noteTimerRound(source: string): void {
  if (!popup?.watched || !popup.window.closed || !matches(READS_CLOSED, source)) return;
  enterAction();
  finish(popup.wait ?? BACKGROUND);
  popup = undefined;
}
