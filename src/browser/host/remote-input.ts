import type { ScreenCommand } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { Secrets } from "../../core/secrets.ts";
import { betweenCaptures } from "../read/hide-secrets.ts";
import { inFocusedFrame } from "../tab/actions/keys.ts";
import { enterCode } from "../tab/actions/type.ts";
import { DialogOpen } from "../tab/errors.ts";
import type { Tab } from "../tab/tab.ts";
import { clearFocusedSecret } from "./focused-secret.ts";
import { focusedSelect } from "./focused-select.ts";

type Input = Exclude<ScreenCommand, { type: "take" | "release" | "select-tab" | "close-tab" }>;

const MOUSE_EVENTS = { down: "mousePressed", up: "mouseReleased", move: "mouseMoved" } as const;
const OPEN_TIMEOUT_MS = 60_000;
const KEYS_THAT_EDIT_NOTHING = /^(Shift\+)?(Tab|Enter|Escape|Arrow\w+|Page\w+|Home|End)$/;
const LOOKS_LIKE_A_CODE = /^[a-z\d][a-z\d -]{2,14}[a-z\d]$/i;

/** A person's mouse and keyboard, as trusted input. */
export class RemoteInput {
  #held: "left" | "right" | "none" = "none";
  #opening?: { tab: Tab; stop: AbortController };

  async perform(tab: Tab, input: Input, secrets?: Secrets): Promise<void> {
    if (tab.dialog) return await answerDialog(tab, input);
    // Someone else who is watching has answered it.
    if (input.type === "dialog") return;
    if (input.type === "open") return await this.#open(tab, input.url);
    if (input.type === "back" || input.type === "reload") return await this.#move(tab, input.type);
    const edits = input.type === "text" || (input.type === "key" && !KEYS_THAT_EDIT_NOTHING.test(input.key));
    const send = async (): Promise<unknown> => {
      if (edits && secrets?.typed) await clearFocusedSecret(tab, secrets.mask);
      return input.type === "text" ? await paste(tab, input.text) : await tab.watchdog.guard(this.#send(tab, input));
    };
    // A button that shows a password while it is held must not be pressed and let go within one picture.
    const isMove = input.type === "mouse" && input.action === "move";
    await (isMove ? send() : betweenCaptures(tab, send)).catch((error) => {
      if (!(error instanceof DialogOpen) && tab.broken !== "closed") throw error;
    });
  }

  /** Gives up on an address that has not answered yet. */
  stopOpening(): void {
    const { tab, stop } = this.#opening ?? {};
    this.#opening = undefined;
    stop?.abort();
    if (tab?.navigations.main) tab.cdp.send("Page.stopLoading").catch(tab.owner.onError);
  }

  async #open(tab: Tab, url: string): Promise<void> {
    this.stopOpening();
    const stop = new AbortController();
    this.#opening = { tab, stop };
    try {
      await tab.open(url, AbortSignal.any([stop.signal, AbortSignal.timeout(OPEN_TIMEOUT_MS)]));
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    } finally {
      if (this.#opening?.stop === stop) this.#opening = undefined;
    }
  }

  async #move(tab: Tab, where: "back" | "reload"): Promise<void> {
    this.stopOpening();
    const { currentIndex, entries } = await tab.cdp.send("Page.getNavigationHistory");
    const entry = entries[where === "back" ? currentIndex - 1 : currentIndex];
    if (!entry) throw new ErrandError("invalid", "There is no earlier page in this tab.");
    if (where === "back") await tab.cdp.send("Page.navigateToHistoryEntry", { entryId: entry.id });
    // Chromium would send the form again without asking.
    else if (entry.transitionType === "form_submit") await this.#open(tab, entry.url);
    else await tab.cdp.send("Page.reload");
  }

  #send(tab: Tab, input: Extract<Input, { type: "key" | "choose" | "wheel" | "mouse" }>): Promise<unknown> {
    switch (input.type) {
      case "key":
        return tab.input().press(input.key);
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

/** A code is spread over the boxes that the page has for it. Any other text goes in whole. */
async function paste(tab: Tab, text: string): Promise<void> {
  const signal = AbortSignal.timeout(OPEN_TIMEOUT_MS);
  const input = tab.input(signal);
  const frame =
    LOOKS_LIKE_A_CODE.test(text.trim()) &&
    (await inFocusedFrame(tab, async (it) => (await it.call("inspectFocus")) && it));
  if (!frame || !(await enterCode({ tab, input, signal }, { frame, text, secret: false }, "focus")))
    await input.insert(text);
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
