import { ErrandError } from "../../../core/error.ts";
import type { Field } from "../../page/actions/fields.ts";
import { NeedsSnapshot, unlessGone } from "../errors.ts";
import { COMMAND } from "../keys.ts";
import { settle } from "../settle.ts";
import { clip } from "../snapshot/fit.ts";
import { resolve, type Target } from "../target.ts";
import type { Action } from "./action.ts";
import { actionablePoint } from "./actionability.ts";
import { clickOn } from "./pointer.ts";
import { choose } from "./select.ts";

/** Longer text is never typed key by key. */
const TYPED_CHARS = 300;
/** Chromium inserts text a line at a time, in a time that grows with the square of their number. */
const INSERTED_LINES = 30;
const SLIDER_KEYS = 1000;

const alphanumerics = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
const spaced = (text: string): string => text.replace(/\s+/g, " ").trim();

/** Whether a field took the text, though it may have formatted or completed it. */
function accepted(shown: string, text: string): boolean {
  if (spaced(shown) === spaced(text)) return true;
  if (!alphanumerics(text)) return !alphanumerics(shown) && (text === "" || shown !== "");
  const [given, now] = [Number(text), Number(shown.replace(/[^\d.-]/g, "") || Number.NaN)];
  // "12.5" must not pass for "125", but "555.1234" is a telephone number.
  if (/^-?\d+\.\d{1,2}$|^-\d+$/.test(text) && /^[^,]*$/.test(shown) && !Number.isNaN(now)) return given === now;
  return alphanumerics(shown).includes(alphanumerics(text));
}

async function focus(action: Action, target: Target, secret: boolean): Promise<void> {
  const { frame, label } = target;
  if (await frame.call("focusField", secret)) return;
  if (!(await frame.call("setTargetToFocused"))) {
    await clickOn(action, target, `Clicked ${label}.`);
    await frame.call("setTargetToFocused");
  }
  if (!(await frame.call("focusField", secret)))
    throw new ErrandError("failed", `Could not fill ${label}: it does not take the focus.`);
}

/** Replaces a text field's content, in one piece or key by key. */
async function enter(
  { input }: Action,
  { frame }: Target,
  { kind, empty }: Field,
  text: string,
  keyByKey: boolean,
): Promise<void> {
  // An editor keeps a selection of its own, which follows its shortcut and may lag behind any other change.
  if (kind === "editor") await input.press(`${COMMAND}+a`);
  if (!empty && (text === "" || keyByKey || kind === "editor")) await input.press("Backspace");
  if (kind === "lines" && text.split("\n").length > INSERTED_LINES) {
    const last = [...text.slice(-2)].at(-1) as string;
    await frame.call("preload", text.slice(0, -last.length));
    return await input.insertWithKeystroke(last);
  }
  if (!keyByKey)
    return text ? await (kind === "editor" ? input.insert(text) : input.insertWithKeystroke(text)) : undefined;
  for (const char of text) {
    await frame.call("keepFocus");
    await input.type(char);
  }
}

/** The last key carries nothing, and is for the pages that check a field only when a key is released. */
async function enterSecret(
  { input, signal }: Action,
  { frame }: Target,
  text: string,
  keyByKey: boolean,
): Promise<void> {
  for (const piece of keyByKey ? text : [text]) {
    signal.throwIfAborted();
    await frame.call("insertHere", piece);
  }
  await input.press("End");
}

async function fillText(action: Action, target: Target, field: Field, value: string): Promise<void> {
  const { frame, label } = target;
  const revealed = await action.secrets.reveal(value, field.origin, action.signal);
  const secret = revealed !== value;
  const text = revealed.replace(/\r\n?/g, "\n").replaceAll("\n", field.kind === "line" ? " " : "\n");
  const quote = (shown: string): string => JSON.stringify(clip(action.secrets.mask(shown), 80));
  const said = `Filled ${label}${field.hidden && !secret ? "" : ` with ${quote(value)}`}`;
  const canType = text.length <= TYPED_CHARS && field.kind === "line";
  const keyByKey = canType && field.followsKeys;
  await focus(action, target, secret);
  action.summary = `${said}.`;
  const write = (into: Field, byKey: boolean): Promise<void> =>
    secret ? enterSecret(action, target, text, byKey) : enter(action, target, into, text, byKey);
  await write(field, keyByKey);
  const dropped = async (): Promise<boolean> =>
    !accepted((await frame.call("readField").catch(unlessGone)) ?? text, text);
  // A field that is driven from a store shows its value a moment later.
  if (canType && !keyByKey && (await dropped()) && (await settle(action.tab, action.signal).then(dropped))) {
    await focus(action, target, secret);
    await write({ ...field, empty: false }, true);
  }
  if (field.waitsForChange) await frame.call("commitField").catch(unlessGone);
  const { documents } = action.tab.navigations;
  action.verify = async (): Promise<void> => {
    const shown =
      documents === action.tab.navigations.documents ? await frame.call("readField").catch(unlessGone) : undefined;
    if (shown === undefined || spaced(shown) === spaced(text)) return;
    const holds = secret || field.hidden ? "something else" : quote(shown);
    if (!accepted(shown, text))
      throw new NeedsSnapshot(`Typed into ${label}, but the page did not keep the text: the field now holds ${holds}.`);
    if (!secret && !field.hidden) action.summary = `${said}; it now shows ${holds}.`;
  };
}

/** A custom slider is moved by its arrow keys, as far as they take it towards the value. */
async function fillSlider(action: Action, target: Target, value: string): Promise<void> {
  const { frame, label } = target;
  const wanted = Number(value || Number.NaN);
  if (Number.isNaN(wanted)) throw new ErrandError("invalid", `${label} takes a number.`);
  await focus(action, target, false);
  let now = await frame.call("readSlider");
  const rising = wanted > now;
  for (let keys = 0; (rising ? now < wanted : now > wanted) && keys < SLIDER_KEYS; keys++) {
    const before = now;
    for (const key of rising ? ["ArrowRight", "ArrowUp"] : ["ArrowLeft", "ArrowDown"]) {
      if (now !== before) break;
      await action.input.press(key);
      now = await frame.call("readSlider", before);
    }
    if (now === before) break;
  }
  if (now !== wanted) throw new ErrandError("failed", `${label} could not be set to ${wanted}; it stands at ${now}.`);
  action.summary = `Set ${label} to ${now}.`;
}

/** Some fields are only pictures of one, or read-only, until they are clicked. */
async function activate(action: Action, target: Target, field: Field): Promise<Field> {
  const { frame, label } = target;
  if (field.opensOnClick) {
    await clickOn(action, target, `Clicked ${label}.`);
    await settle(action.tab, action.signal);
    if (await frame.call("setTargetToFocused")) return await frame.call("inspectField");
  }
  const why = field.readOnly ? "it is read-only" : "it is not a text field";
  throw new ErrandError(
    "failed",
    `Could not fill ${label}: ${why}.${field.opensOnClick ? " It was clicked, which may have opened a picker." : ""}`,
  );
}

export async function fill(action: Action, given: string, value: string): Promise<void> {
  const target = await resolve(action, given, "fill");
  const { frame, label } = target;
  let field = await frame.call("inspectField");
  if (field.kind === "select") return await choose(action, target, [value]);
  if (field.kind === "toggle" || field.kind === "file") {
    throw new ErrandError(
      "invalid",
      `${label} takes no text. Use browser.${field.kind === "file" ? "upload" : "click"}.`,
    );
  }
  await actionablePoint(action, target, "fill");
  if (field.kind === "other" || field.readOnly) field = await activate(action, target, field);
  if (field.kind === "slider") return await fillSlider(action, target, value);
  if (field.kind !== "picker") return await fillText(action, target, field, value);
  const revealed = await action.secrets.reveal(value, field.origin, action.signal);
  action.signal.throwIfAborted();
  action.summary = `Filled ${label} with ${JSON.stringify(value)}.`;
  const set = await frame.call("setPickerValue", revealed, revealed !== value);
  action.verify = async (): Promise<void> => {
    const shown = await frame.call("readField").catch(unlessGone);
    if (shown !== undefined && shown !== set)
      throw new ErrandError("failed", `The page did not keep that value in ${label}.`);
  };
}
