import type { ScreenCommand } from "../../core/browser.ts";
import { messageOf } from "../../core/error.ts";
import { call } from "./api.ts";

const BATCH = 100;
const NAVIGATING = new Set(["take", "release", "open", "back", "reload"]);
const OVERTAKE_AFTER_MS = 1000;

export type Send = (command: ScreenCommand) => void;

/** The command for a key press, or nothing where the text that it makes will arrive by itself. */
export function keyCommand(event: KeyboardEvent): ScreenCommand | undefined {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  if (event.isComposing || /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified)$/.test(key)) return;
  // The operator's Command key means what Control means to the server's browser.
  const control = (ctrlKey || metaKey) && !event.getModifierState("AltGraph");
  const named = /^[A-Z]\w+$/.test(key);
  if (control && key.toLowerCase() === "v") return;
  if (!named && !control && (altKey || !/^[a-z\d ]$/i.test(key))) return;
  const modifiers = [control && "Control", altKey && "Alt", shiftKey && (named || control) && "Shift"];
  return { type: "key", key: [...modifiers.filter(Boolean), key === " " ? "Space" : key].join("+") };
}

function isMove(command: ScreenCommand | undefined): boolean {
  return command?.type === "mouse" && command.action === "move";
}

/**
 * Sends input in order, one request at a time. Of moves that pile up meanwhile, only the last is kept. Navigating may
 * take long, so it holds up nothing, and is not held up for long by input that a slow page has not taken.
 */
export function commandSender(contextId: string, onResult: (error: string | undefined) => void): Send {
  const waiting: ScreenCommand[] = [];
  let sending: Promise<void> | undefined;

  async function post(commands: ScreenCommand[]): Promise<void> {
    const error = await call("control", { contextId, commands }).then(() => undefined, messageOf);
    // A stray move must not wipe out an error that is still being read.
    if (error || !commands.every(isMove)) onResult(error);
  }

  async function flush(): Promise<void> {
    while (waiting.length > 0) await post(waiting.splice(0, BATCH));
    sending = undefined;
  }

  return (command) => {
    if (NAVIGATING.has(command.type)) {
      const waited = new Promise((resolve) => setTimeout(resolve, OVERTAKE_AFTER_MS));
      return void Promise.race([sending, waited]).then(() => post([command]));
    }
    if (isMove(command) && isMove(waiting.at(-1))) waiting.pop();
    waiting.push(command);
    sending ??= flush();
  };
}
