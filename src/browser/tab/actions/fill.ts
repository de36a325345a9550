import { ErrandError } from "../../../core/error.ts";
import type { Field } from "../../page/actions/fields.ts";
import type { FieldReading } from "../../page/actions/filled-values.ts";
import { NeedsSnapshot, unlessGone } from "../errors.ts";
import { COMMAND } from "../keys.ts";
import { settle } from "../settle.ts";
import { resolve, type Target } from "../target.ts";
import type { Action } from "./action.ts";
import { actionablePoint } from "./actionability.ts";
import { clickOn } from "./pointer.ts";
import { fillSegments } from "./segments.ts";
import { choose } from "./select.ts";
import { fillSlider } from "./slider.ts";
import { enterCode, entryOf, quote, type TextEntry, typeKeys } from "./type.ts";

/** Longer text is never typed key by key. */
const TYPED_CHARS = 300;
/** Chromium inserts text a line at a time, in a time that grows with the square of their number. */
const INSERTED_LINES = 30;
const ECHO_TRIES = 3;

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
async function enterSecret(action: Action, entry: TextEntry, keyByKey: boolean): Promise<void> {
  action.signal.throwIfAborted();
  await (keyByKey ? typeKeys(action, entry) : entry.frame.call("insertHere", entry.text));
  await action.input.press("End");
}

/** One fill, as its result tells of it. */
interface Filling extends TextEntry {
  target: Target;
  /** Neither the text nor what became of it may be shown. */
  hidden: boolean;
  /** The text as the caller wrote it, quoted, or nothing for a password. */
  quoted: string;
}

function sayUnread(action: Action, { target, quoted }: Filling): void {
  action.summary = `Typed ${quoted && `${quoted} `}into ${target.label}, but could not read it back.`;
}

/** Says how the fill went, and fails it if the page changed the value. */
function judge(action: Action, filling: Filling, reading: FieldReading | undefined): void {
  const { target, text, hidden, quoted } = filling;
  if (!reading) {
    sayUnread(action, filling);
    return;
  }
  const { shown, same, limit } = reading;
  if (!same) {
    action.events.push({ type: "value-changed", field: target.label, shown: hidden ? undefined : shown });
    const why = limit === undefined ? "" : `: it takes at most ${limit} characters`;
    throw new NeedsSnapshot(`Could not fill ${target.label}${why}.`);
  }
  const spaced = (value: string): string => value.replace(/\s+/g, " ").trim();
  const formatted = hidden || spaced(shown) === spaced(text) ? "" : `; it now shows ${quote(action, shown)}`;
  action.summary = `Filled ${target.label}${quoted && ` with ${quoted}`}${formatted}.`;
}

async function fillText(action: Action, filling: Filling, field: Field): Promise<void> {
  const { frame, target, text, secret } = filling;
  const canType = text.length <= TYPED_CHARS && field.kind === "line";
  const code = canType && (await enterCode(action, filling, "target"));
  if (code) return judge(action, filling, code.reading);
  const write = (into: Field, byKey: boolean): Promise<void> =>
    secret ? enterSecret(action, filling, byKey) : enter(action, target, into, text, byKey);
  const check = (watch?: boolean): Promise<FieldReading | undefined> =>
    frame.call("checkValue", text, watch).catch(unlessGone);
  const keyByKey = canType && field.followsKeys;
  const { documents } = action.tab.navigations;
  await write(field, keyByKey);
  let last = await check();
  // A field that is driven from a store shows its value a moment later.
  const checkSettled = (): Promise<FieldReading | undefined> => settle(action.tab, action.signal).then(() => check());
  if (canType && (keyByKey || last?.same === false)) last = await checkSettled();
  // If every key was accepted, a late echo of an earlier one has overwritten the rest. Text in one piece is echoed whole.
  const overwritten =
    keyByKey && !secret && last?.same === false && (await frame.call("acceptedKeys", [...text].length));
  for (let tries = 0; overwritten && last?.same === false && tries < ECHO_TRIES; tries++) {
    await focus(action, target, secret);
    await write(field, false);
    last = await checkSettled();
  }
  // Some masks take only keys, and some ignore a secret's. Other text is never slipped past a filter of keys.
  if (canType && last?.same === false && (!keyByKey || secret)) {
    await focus(action, target, secret);
    await write({ ...field, empty: false }, !keyByKey);
    last = await check();
  }
  if (field.waitsForChange) await frame.call("commitField").catch(unlessGone);
  action.verify = async (): Promise<void> => {
    const reading = documents === action.tab.navigations.documents ? await check(true) : undefined;
    // A field that has gone may have been sent as it was last seen.
    judge(action, filling, reading ?? (last?.shown && !last.same ? last : undefined));
  };
}

/** Pasted, since typing would set off auto-indentation and closing brackets. Copied back, since only a part is drawn. */
async function fillCode(action: Action, filling: Filling): Promise<void> {
  const { input } = action;
  const { frame, text } = filling;
  const copyAll = async (): Promise<string> => {
    await input.press(`${COMMAND}+a`);
    return (await frame.call("copySelection")).replaceAll("\r\n", "\n");
  };
  const before = await copyAll();
  if (text === "") await input.press("Backspace");
  else if (await frame.call("offerPaste", text)) await frame.call("insertHere", text);
  action.verify = async (): Promise<void> => {
    if (!(await frame.call("focusTarget").catch(unlessGone))) return;
    let shown = await copyAll();
    // An editor that formats what is pasted does so as a step of its own, which can be undone.
    if (shown !== text && shown !== before && text !== "") {
      await input.press(`${COMMAND}+z`);
      const undone = await copyAll();
      if (undone === text) shown = undone;
      else await input.press(`${COMMAND}+Shift+z`);
    }
    await input.press("ArrowRight");
    // With nothing selected, an editor copies its empty line.
    judge(action, filling, { shown, same: shown === text || (text === "" && shown === "\n") });
  };
}

async function fillPicker(action: Action, filling: Filling): Promise<void> {
  const { frame, text, secret } = filling;
  action.signal.throwIfAborted();
  const set = await frame.call("setPickerValue", text, secret);
  action.verify = async (): Promise<void> =>
    judge(action, { ...filling, text: set }, await frame.call("checkValue", set, true).catch(unlessGone));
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
  const { typedPasswords } = action.secrets;
  const target = await resolve(action, given, "fill").catch((error) => {
    // The step is recorded all the same.
    if (/password/i.test(given)) typedPasswords.add(value);
    throw error;
  });
  const { frame, label } = target;
  let field = await frame.call("inspectField");
  if (field.hidden) typedPasswords.add(value);
  if (field.kind === "select" || field.kind === "list") return await choose(action, target, [value]);
  if (field.kind === "toggle" || field.kind === "file") {
    throw new ErrandError(
      "invalid",
      `${label} takes no text. Use browser.${field.kind === "file" ? "upload" : "click"}.`,
    );
  }
  await actionablePoint(action, target, "fill");
  if (field.kind === "other" || field.readOnly) field = await activate(action, target, field);
  if (field.kind === "slider") return await fillSlider(action, target, value);
  const entry = await entryOf(action, frame, field.origin, value);
  const filling: Filling = {
    ...entry,
    text: field.kind === "line" ? entry.text.replaceAll("\n", " ") : entry.text,
    target,
    hidden: entry.secret || field.hidden,
    quoted: field.hidden && !entry.secret ? "" : quote(action, value),
  };
  if (field.kind !== "picker" && field.kind !== "segments") await focus(action, target, entry.secret);
  // This stands if a dialog or a new page cuts the rest short.
  sayUnread(action, filling);
  if (field.kind === "picker") await fillPicker(action, filling);
  else if (field.kind === "segments") {
    const read = await fillSegments(action, filling, label);
    action.verify = async (): Promise<void> => judge(action, filling, await read());
  } else if (field.kind === "code") await fillCode(action, filling);
  else if (field.kind === "terminal") await typeKeys(action, filling);
  else await fillText(action, filling, field);
}
