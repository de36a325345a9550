import { ErrandError, invalid } from "../../../core/error.ts";
import { clip } from "../../../core/page-text.ts";
import type { FieldReading } from "../../page/actions/filled-values.ts";
import { unlessGone } from "../errors.ts";
import type { Frame } from "../frame.ts";
import { characterEvents } from "../keys.ts";
import { settle } from "../settle.ts";
import type { Action } from "./action.ts";
import { inFocusedFrame } from "./keys.ts";

const NAMED_KEYS: Record<string, string> = { "\n": "Enter", "\t": "Tab" };
const SHIFT = 8;
const MAX_CHARS = 10_000;

/** Text on its way into a frame, with its secrets filled in. */
export interface TextEntry {
  frame: Frame;
  text: string;
  secret: boolean;
}

type Typing = Pick<Action, "tab" | "input" | "signal" | "checkInput">;

/** Fills in the secrets that may be typed at this origin. */
export async function entryOf(action: Action, frame: Frame, origin: string, value: string): Promise<TextEntry> {
  const revealed = await action.secrets.reveal(value, origin, action.signal);
  return { frame, text: revealed.replace(/\r\n?/g, "\n"), secret: revealed !== value };
}

export function quote({ secrets }: Action, text: string): string {
  return JSON.stringify(clip(secrets.mask(text), 80));
}

/** One key for each character. A line break is Enter. */
export async function typeKeys(action: Typing, { frame, text, secret }: TextEntry): Promise<void> {
  const { tab, input, signal } = action;
  let checkedAt = tab.navigations.commits;
  for (const char of text) {
    // Tab, Enter or the page itself may have moved the focus to another site.
    if (checkedAt !== tab.navigations.commits || tab.frames.all.length > 1) await action.checkInput?.();
    signal.throwIfAborted();
    const named = NAMED_KEYS[char];
    checkedAt = named ? -1 : tab.navigations.commits;
    if (named) await input.press(named);
    else if (!secret) await input.type(char);
    else {
      const [{ key, code, windowsVirtualKeyCode: keyCode, modifiers }] = characterEvents(char);
      await frame.call("typeHere", { key, code, keyCode, shiftKey: modifiers === SHIFT });
    }
  }
}

/** Whether inputs that only look alike share one value: the page moves on after a character, or takes no second one. */
async function splitsValue(action: Typing, entry: TextEntry, [first = "", second = ""]: string[]): Promise<boolean> {
  const { frame } = entry;
  const afterTyping = async (text: string): ReturnType<typeof frame.call<"readBoxes">> => {
    await typeKeys(action, { ...entry, text });
    await settle(action.tab, action.signal);
    return await frame.call("readBoxes");
  };
  await frame.call("focusBox", 0);
  if ((await afterTyping(first)).focusAt === 1) return true;
  const splits = (await afterTyping(second)).values[0]?.length === 1;
  await frame.call("focusBox", 0);
  return splits;
}

/**
 * Puts a code into the boxes that it is split over, and gives what they then hold. Each box is focused in turn, so it
 * does not matter how the page advances, or whether it does. False if there are no such boxes.
 */
export async function enterCode(
  action: Typing,
  entry: TextEntry,
  at: "target" | "focus",
): Promise<false | { reading?: FieldReading }> {
  const { frame, secret } = entry;
  const chars = [...entry.text.replace(/[\s-]/g, "")];
  const boxes = await frame.call("findCodeBoxes", chars.length, secret, at);
  if (!boxes || !(boxes.certain || (await splitsValue(action, entry, chars)))) return false;
  const pieces = Array.from({ length: boxes.count }, (_, box) =>
    chars.slice(box * boxes.size, (box + 1) * boxes.size).join(""),
  );
  const read = async (): Promise<string> => ((await frame.call("readBoxes").catch(unlessGone))?.values ?? []).join("");
  let before = "";
  for (const [box, text] of pieces.entries()) {
    // A page that advances on a timer would otherwise take the focus back from a later box.
    if (box > 0) await settle(action.tab, action.signal);
    if (box === pieces.length - 1) before = await read();
    if (!(await frame.call("focusBox", box))) return { reading: { shown: await read(), same: false } };
    await typeKeys(action, { ...entry, text });
  }
  const holds = (shown: string, wanted: string[]): boolean => shown.toLowerCase() === wanted.join("").toLowerCase();
  let shown = await read();
  if (!holds(shown, pieces)) shown = await settle(action.tab, action.signal).then(read);
  // A page that checks the code by itself then clears it, or moves on.
  return shown === "" && holds(before, pieces.slice(0, -1)) ? {} : { reading: { shown, same: holds(shown, pieces) } };
}

export async function typeText(action: Action, value: string): Promise<void> {
  if (value.length > MAX_CHARS) {
    throw invalid(`text is over ${MAX_CHARS} characters. Use browser.fill for long text.`, "text");
  }
  const found = await inFocusedFrame(action.tab, async (frame) => {
    const focus = await frame.call("inspectFocus");
    return focus && { ...focus, frame };
  });
  if (!found) throw new ErrandError("failed", "Nothing has the focus. Click where the text should go.");
  const { frame, origin, label, hidden } = found;
  await action.checkInput?.();
  if (hidden) action.secrets.typedPasswords.add(value);
  const entry = await entryOf(action, frame, origin, value);
  action.summary = `Typed ${hidden && !entry.secret ? "" : `${quote(action, value)} `}into ${label}.`;
  const [, code = "", enter = ""] = /^(.*?)(\n?)$/.exec(entry.text) ?? [];
  const boxes = code && (await enterCode(action, { ...entry, text: code }, "focus"));
  if (entry.secret) action.verify = () => frame.call("hideSpilledSecret").catch(unlessGone);
  await typeKeys(action, boxes ? { ...entry, text: enter } : entry);
}
