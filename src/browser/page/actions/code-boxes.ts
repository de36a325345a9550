import { focused, queryDeep, selfAndAncestors } from "../dom.ts";
import { controlOf } from "../snapshot/refs.ts";
import { hideBox } from "../snapshot/states.ts";
import { getTarget, lastTarget } from "./targets.ts";

const BOX_TYPES = /^(text|tel|number|password)$/;
const CODE_WORDS = /digit|character|otp|\bpin\b|code/i;
const GROUP_LEVELS = 5;
/** Every fill looks for boxes, and must not search a large page for them. */
const MAX_GROUP_ELEMENTS = 500;
const MIN_BOXES = 4;
const MAX_BOXES = 16;

/** Fields that may share one value between them. Unless `certain`, only typing into them will tell. */
export interface CodeBoxes {
  /** How many characters each box takes. */
  size: number;
  count: number;
  certain: boolean;
}

/** Where the boxes begin among the inputs of each element around them, in case the inner ones are replaced. */
let starts: { group: Element; start: number }[] = [];
let boxCount = 0;
/** What every input held before a secret was entered. */
let valuesBefore: Map<Element, string> | undefined;

function inputsIn(group: Element): HTMLInputElement[] {
  return (queryDeep("input", group) as HTMLInputElement[]).filter(
    (input) => BOX_TYPES.test(input.type) && input.checkVisibility(),
  );
}

/** A box's name without its number, so that "Digit 2 of 6" is like "Digit 1 of 6". */
function plainName(input: Element): string {
  const control = controlOf(input);
  const name = control && !control.unlabelled ? control.name : "";
  return name.replace(/\d+(st|nd|rd|th)?|first|second|third|(four|fif|six|seven|eigh)th|\s/gi, "");
}

/** The like inputs that follow `first`, in the smallest group that has enough of them for a value of this length. */
function findRun(first: HTMLInputElement, length: number): CodeBoxes | undefined {
  const size = first.maxLength > 0 && first.maxLength < length ? first.maxLength : 1;
  const count = length / size;
  const isLimited = first.maxLength === size;
  if (count > MAX_BOXES || !Number.isInteger(count) || count < (isLimited ? 2 + Number(size > 1) : MIN_BOXES))
    return undefined;
  for (const group of selfAndAncestors(first).slice(1, GROUP_LEVELS + 1)) {
    if (group.querySelectorAll("*").length > MAX_GROUP_ELEMENTS) break;
    const inputs = inputsIn(group);
    const start = inputs.indexOf(first);
    const boxes = inputs.slice(start, start + count);
    // Boxes are of one width, give or take the rounding of a flexible layout.
    if (boxes[1] && !isLimited && Math.abs(boxes[1].offsetWidth - first.offsetWidth) > 4) return undefined;
    if (boxes.length < count) continue;
    const isNarrow = boxes.every((box) => box.offsetWidth < box.offsetHeight * 2);
    const [own, name = "", ...others] = boxes.map(plainName);
    // The first box alone may carry the label of them all.
    const isNamedAlike = others.every((other) => other === name) && (own === name || name === "" || isNarrow);
    const isSizedAlike = boxes.every(({ maxLength }) => maxLength === first.maxLength);
    const isPlainlyCode = isLimited && size === 1 && count >= MIN_BOXES;
    if (start < 0 || !isSizedAlike || !(isNamedAlike || isPlainlyCode)) return undefined;
    const isCode = first.autocomplete === "one-time-code" || CODE_WORDS.test(controlOf(first)?.name ?? "");
    return { size, count, certain: isLimited || /digit|character/i.test(own ?? "") || (isNarrow && isCode) };
  }
  return undefined;
}

/** Looks for boxes that start at the target, or else at the focus, and would hold a value of this length. */
export function findCodeBoxes(length: number, secret: boolean, at: "target" | "focus"): CodeBoxes | undefined {
  // A target has just been given the focus, and looking for it afresh would cost a scan.
  const first = at === "target" && lastTarget("target") !== focused() ? getTarget("target") : focused();
  valuesBefore = secret ? new Map(inputsIn(document.documentElement).map((input) => [input, input.value])) : undefined;
  if (!(first instanceof HTMLInputElement)) return undefined;
  const found = findRun(first, length);
  // Trying a guess would replace what is there.
  if (!found || (at === "focus" && first.value && !found.certain)) return undefined;
  const around = selfAndAncestors(first).map((group) => ({ group, inputs: inputsIn(group) }));
  starts = around.flatMap(({ group, inputs }) =>
    inputs.length >= found.count ? { group, start: inputs.indexOf(first) } : [],
  );
  boxCount = found.count;
  if (secret) for (const box of boxes()) hideBox(box);
  return found;
}

/** Found afresh each time, since a framework may draw new boxes after each key. */
function boxes(): HTMLInputElement[] {
  const run = starts.find(({ group }) => group.isConnected);
  return run ? inputsIn(run.group).slice(run.start, run.start + boxCount) : [];
}

export function focusBox(at: number): boolean {
  const box = boxes()[at];
  if (box && focused() !== box) box.focus({ preventScroll: true });
  if (box?.value) box.select();
  return box !== undefined && focused() === box;
}

/** What each box holds, and which has the focus. */
export function readBoxes(): { values: string[]; focusAt: number } {
  const all = boxes();
  return { values: all.map(({ value }) => value), focusAt: all.indexOf(focused() as HTMLInputElement) };
}

/** A page may deal a secret out to other fields, even one that does not fit its boxes. */
export function hideSpilledSecret(): void {
  if (!valuesBefore) return;
  for (const input of inputsIn(document.documentElement)) {
    if (input.value && input.value !== valuesBefore.get(input)) hideBox(input);
  }
}
