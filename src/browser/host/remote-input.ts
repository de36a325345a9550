import type { ScreenCommand } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import { DialogOpen } from "../tab/errors.ts";
import type { Tab } from "../tab/tab.ts";
import { focusedSelect } from "./focused-select.ts";

type Input = Exclude<ScreenCommand, { type: "take" | "release" | "select-tab" | "close-tab" }>;

const MOUSE_EVENTS = { down: "mousePressed", up: "mouseReleased", move: "mouseMoved" } as const;
const OPEN_TIMEOUT_MS = 60_000;

/** A person's mouse and keyboard, as trusted input. */
export class RemoteInput {
  #held: "left" | "right" | "none" = "none";

  async perform(tab: Tab, input: Input): Promise<void> {
    if (tab.dialog) return await answerDialog(tab, input);
    // Someone else who is watching has answered it.
    if (input.type === "dialog") return;
    if (input.type === "open") return await tab.open(input.url, AbortSignal.timeout(OPEN_TIMEOUT_MS));
    await tab.watchdog.guard(this.#send(tab, input)).catch((error) => {
      if (!(error instanceof DialogOpen) && tab.broken !== "closed") throw error;
    });
  }

  #send(tab: Tab, input: Exclude<Input, { type: "open" | "dialog" }>): Promise<unknown> {
    switch (input.type) {
      case "key":
        return tab.input().press(input.key);
      case "text":
        return tab.cdp.send("Input.insertText", { text: input.text });
      case "choose":
        return focusedSelect(tab, input.index);
      case "wheel":
        return tab.cdp.send("Input.dispatchMouseEvent", { ...input, type: "mouseWheel" });
      case "mouse": {
        const { action, x, y, button = "left", clicks = 1 } = input;
        if (action !== "move") this.#held = action === "down" ? button : "none";
        // A move carries the button that is down, or nothing could be dragged.
        const state = action === "move" ? { button: this.#held } : { button, clickCount: clicks };
        return tab.cdp.send("Input.dispatchMouseEvent", { type: MOUSE_EVENTS[action], x, y, ...state });
      }
    }
  }
}

async function answerDialog({ watchdog, dialog }: Tab, input: Input): Promise<void> {
  if (input.type === "dialog") return await watchdog.answerDialog(input.accept, input.text);
  if (input.type === "mouse" && input.action !== "down") return;
  if (input.type !== "key" || (input.key !== "Enter" && input.key !== "Escape")) {
    const shown = `The page shows a dialog (${dialog?.type}): ${JSON.stringify(dialog?.message)}.`;
    throw new ErrandError("invalid", `${shown} Press Enter to accept it or Escape to dismiss it.`);
  }
  await watchdog.answerDialog(input.key === "Enter");
}
