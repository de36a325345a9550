import type { Protocol } from "puppeteer-core";
import { ErrandError, invalidField } from "../../core/error.ts";
import { _keyDefinitions, type KeyDefinition } from "../puppeteer-internals.ts";

type KeyEvent = Protocol.Input.DispatchKeyEventRequest;

const KEYS: Record<string, KeyDefinition | undefined> = _keyDefinitions;
const MODIFIERS: Record<string, number | undefined> = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };
const SHIFT = 8;
/** Control or Meta. */
const COMMANDS = 6;
const IS_MAC = process.platform === "darwin";
/** Shortcuts are pressed with this key. */
export const COMMAND = IS_MAC ? "Meta" : "Control";

const NAMES = new Map([
  ...Object.keys(KEYS).map((name) => [name.toLowerCase(), name] as const),
  ...Object.entries({
    ctrl: "Control",
    cmd: "Meta",
    command: "Meta",
    option: "Alt",
    mod: COMMAND,
    controlormeta: COMMAND,
    esc: "Escape",
    return: "Enter",
    del: "Delete",
    spacebar: "Space",
    up: "ArrowUp",
    down: "ArrowDown",
    left: "ArrowLeft",
    right: "ArrowRight",
    pgup: "PageUp",
    pgdn: "PageDown",
    plus: "+",
  }),
]);

/** On macOS, editing shortcuts belong to the system, so they have to be named. */
const MAC_COMMANDS: Record<string, string> = { a: "selectAll", x: "cut", z: "undo" };

function keyNamed(name: string): KeyDefinition {
  if ([...name].length === 1) return KEYS[name] ?? { key: name };
  const key = KEYS[NAMES.get(name.toLowerCase().replace(/[\s_-]/g, "")) ?? ""];
  if (key) return key;
  const examples =
    "such as Enter, Tab, Escape, ArrowDown, a or Control+a. To type text, use browser.fill or browser.type";
  throw new ErrandError("invalid", `${JSON.stringify(name)} is not a key. Name one ${examples}.`);
}

function keyEvents(definition: KeyDefinition, modifiers: number): [down: KeyEvent, up: KeyEvent] {
  const shifted = modifiers & SHIFT ? KEYS[definition.code ?? ""]?.shiftKey : undefined;
  const key = (definition.code?.startsWith("Numpad") ? undefined : shifted) ?? definition.key ?? "";
  const text = modifiers & ~SHIFT ? undefined : (definition.text ?? ([...key].length === 1 ? key : undefined));
  const command = IS_MAC && modifiers === MODIFIERS.Meta ? MAC_COMMANDS[key] : undefined;
  const common = {
    key,
    code: definition.code,
    windowsVirtualKeyCode: definition.keyCode,
    location: definition.location,
    modifiers,
  };
  return [
    { ...common, type: text ? "keyDown" : "rawKeyDown", text, commands: command ? [command] : undefined },
    { ...common, type: "keyUp" },
  ];
}

/** The events of one typed character. */
export function characterEvents(char: string): [down: KeyEvent, up: KeyEvent] {
  const definition = keyNamed(char);
  // The layout puts these on the number pad, where masks and shortcuts do not expect them.
  const main = Object.values(KEYS).find(
    (key) => key?.shiftKey === char || (key?.key === char && !key.code?.startsWith("Numpad")),
  );
  const shifted = /[A-Z~!@#$%^&*()_+{}|:"<>?]/.test(char);
  return keyEvents(
    definition.code?.startsWith("Numpad") && main && !main.code?.startsWith("Numpad")
      ? { ...main, key: char }
      : definition,
    shifted ? SHIFT : 0,
  );
}

/** What a chord does with the clipboard, if anything. */
export function clipboardUse(chord: string): "copy" | "paste" | undefined {
  const uses = chordEvents(chord).map(({ windowsVirtualKeyCode: code, modifiers = 0 }) => {
    const [command, shift] = [modifiers & COMMANDS, modifiers & SHIFT];
    if ((command && code === KEYS.v?.keyCode) || (shift && code === KEYS.Insert?.keyCode)) return "paste";
    const copies = [KEYS.c, KEYS.x, KEYS.Insert].some((key) => key?.keyCode === code);
    return (command && copies) || (shift && code === KEYS.Delete?.keyCode) ? "copy" : undefined;
  });
  return uses.includes("paste") ? "paste" : uses.find(Boolean);
}

/** The events of a key or a chord, such as `Control+Shift+k`. */
export function chordEvents(chord: string): KeyEvent[] {
  if ([...chord].length === 1) return characterEvents(chord);
  const names = chord.split(/\+(?!$)/).map((name) => name.trim());
  const downs: KeyEvent[] = [];
  const ups: KeyEvent[] = [];
  let modifiers = 0;
  for (const name of names) {
    // `Control+A` means the key marked A, and no Shift.
    const key = keyNamed(names.length > 1 && name.length === 1 ? name.toLowerCase() : name);
    const before = modifiers;
    modifiers |= MODIFIERS[key.key ?? ""] ?? 0;
    const [down, up] = keyEvents(key, modifiers);
    downs.push(down);
    ups.unshift({ ...up, modifiers: before });
  }
  return [...downs, ...ups];
}

/** The keys that are held during a click: their events before and after it, and the click's own `modifiers`. */
export function heldKeys(names: readonly string[]): { downs: KeyEvent[]; ups: KeyEvent[]; modifiers: number } {
  const unknown = names.find((name) => !MODIFIERS[KEYS[NAMES.get(name.toLowerCase()) ?? ""]?.key ?? ""]);
  if (unknown !== undefined) {
    throw invalidField("modifiers", `${JSON.stringify(unknown)} is not one of ${Object.keys(MODIFIERS).join(", ")}`);
  }
  const events = names.length > 0 ? chordEvents(names.join("+")) : [];
  const downs = events.slice(0, names.length);
  return { downs, ups: events.slice(names.length), modifiers: downs.at(-1)?.modifiers ?? 0 };
}
