import type { CDPSession, Protocol } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import type { Point } from "../page/actions/geometry.ts";
import { characterEvents, chordEvents, clipboardUse, heldKeys } from "./keys.ts";
import type { PageWatchdog } from "./page-watchdog.ts";

export interface Press {
  button?: "left" | "right";
  count?: number;
  /** Keys to hold, such as Control. */
  modifiers?: readonly string[];
}

type MouseEvent = Protocol.Input.DispatchMouseEventRequest;

/** Trusted input for one action. Once its signal aborts, nothing more is sent. */
export class Input {
  readonly #cdp: CDPSession;
  readonly #watchdog: PageWatchdog;
  readonly #signal?: AbortSignal;

  constructor(cdp: CDPSession, watchdog: PageWatchdog, signal?: AbortSignal) {
    this.#cdp = cdp;
    this.#watchdog = watchdog;
    this.#signal = signal;
  }

  /** A lone move waits for the next frame. Sent together with the press, it is delivered at once. */
  async click(point: Point, { button = "left", count = 1, modifiers: held = [] }: Press = {}): Promise<void> {
    const { downs, ups, modifiers } = heldKeys(held);
    const presses = Array.from({ length: count }, (_, at): MouseEvent[] => [
      { ...point, type: "mousePressed", button, buttons: button === "left" ? 1 : 2, clickCount: at + 1, force: 0.5 },
      { ...point, type: "mouseReleased", button, clickCount: at + 1 },
    ]);
    const events: MouseEvent[] = [{ ...point, type: "mouseMoved" }, ...presses.flat()];
    if (modifiers) await this.#keys(downs);
    await this.#mouse(...events.map((event) => ({ ...event, modifiers })));
    if (modifiers) await this.#keys(ups);
  }

  move(point: Point): Promise<void> {
    return this.#mouse({ ...point, type: "mouseMoved" });
  }

  mouseDown(point: Point): Promise<void> {
    return this.#mouse(
      { ...point, type: "mouseMoved" },
      { ...point, type: "mousePressed", button: "left", buttons: 1, clickCount: 1, force: 0.5 },
    );
  }

  dragTo(point: Point): Promise<void> {
    return this.#mouse({ ...point, type: "mouseMoved", button: "left", buttons: 1, force: 0.5 });
  }

  mouseUp(point: Point): Promise<void> {
    return this.#mouse({ ...point, type: "mouseReleased", button: "left", clickCount: 1 });
  }

  wheel(point: Point, delta: { deltaX: number; deltaY: number }): Promise<void> {
    return this.#mouse({ ...point, type: "mouseWheel", ...delta });
  }

  async drop(point: Point, data: Protocol.Input.DragData): Promise<void> {
    for (const type of ["dragEnter", "dragOver", "dragOver", "drop"] as const) {
      await this.#send(() => [this.#cdp.send("Input.dispatchDragEvent", { ...point, type, data })]);
    }
  }

  async press(chord: string): Promise<void> {
    // Chromium has one clipboard for all its contexts, so nothing may ever be pasted from it.
    if (clipboardUse(chord) === "paste")
      throw new ErrandError("invalid", "Pasting by key is not possible here. Send the text instead.");
    await this.#keys(chordEvents(chord));
  }

  async type(text: string): Promise<void> {
    for (const char of text)
      await (/[\t\n\r]/.test(char) || char.length > 1 ? this.insert(char) : this.#keys(characterEvents(char)));
  }

  /** Enters text in one piece, during the keystroke of its last letter or digit. Editors act on other keys themselves. */
  insertWithKeystroke(text: string): Promise<void> {
    const [down, up] = characterEvents(/[a-z\d](?=[^a-z\d]*$)/i.exec(text.slice(-100))?.[0] ?? "a");
    return this.#send(() => [
      this.#cdp.send("Input.dispatchKeyEvent", { ...down, type: "rawKeyDown", text: undefined }),
      this.#cdp.send("Input.insertText", { text }),
      this.#cdp.send("Input.dispatchKeyEvent", up),
    ]);
  }

  /** Enters text in one piece, as an input method does. */
  insert(text: string): Promise<void> {
    return this.#send(() => [this.#cdp.send("Input.insertText", { text })]);
  }

  #keys(events: Protocol.Input.DispatchKeyEventRequest[]): Promise<void> {
    return this.#send(() => events.map((event) => this.#cdp.send("Input.dispatchKeyEvent", event)));
  }

  #mouse(...events: MouseEvent[]): Promise<void> {
    return this.#send(() => events.map((event) => this.#cdp.send("Input.dispatchMouseEvent", event)));
  }

  async #send(commands: () => Promise<unknown>[]): Promise<void> {
    this.#signal?.throwIfAborted();
    this.#watchdog.check();
    await this.#watchdog.guard(Promise.all(commands()));
  }
}
