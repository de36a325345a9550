import { selfAndAncestors } from "../dom.ts";
import { nextFrame } from "../wait.ts";
import { centreOf } from "./geometry.ts";
import { lastTarget } from "./targets.ts";

const NEARBY_ELEMENTS = 300;

/** The numbers around a handle with no ARIA, as they were before it moved. The one that changes is its value. */
let numbersBefore = new Map<Element, number[]>();
let display: { element: Element; at: number } | undefined;

function numbersIn(element: Element): number[] {
  const text = element instanceof HTMLInputElement ? element.value : element.textContent;
  return (text.replace(/(?<=\d)[,\s](?=\d{3}\b)/g, "").match(/(?<!\w)-?\d+(\.\d+)?/g) ?? []).map(Number);
}

/** How far the handle can go to the left and to the right, in pixels. Also notes the numbers around it. */
export function measureSlider(): { left: number; right: number } {
  const handle = lastTarget("target") as HTMLElement;
  const around = selfAndAncestors(handle)
    .slice(1, 5)
    .findLast((at) => at.querySelectorAll("*").length <= NEARBY_ELEMENTS);
  const nearby = ["input", ":not(input, script, style, :has(*))"].flatMap((kind) => [
    ...(around?.querySelectorAll(kind) ?? []),
  ]);
  numbersBefore = new Map(nearby.map((element) => [element, numbersIn(element)]));
  display = undefined;
  const track = (handle.offsetParent ?? handle).getBoundingClientRect();
  const { x } = centreOf(handle.getBoundingClientRect());
  return { left: track.left - x, right: track.right - x };
}

function sliderValue(): number | undefined {
  const declared = lastTarget("target")?.getAttribute("aria-valuenow");
  if (declared) return Number(declared);
  for (const [element, before] of display ? [] : numbersBefore) {
    const at = numbersIn(element).findIndex((number, place) => number !== before[place]);
    if (at >= 0) display ??= { element, at };
  }
  return display && numbersIn(display.element)[display.at];
}

/** A slider's value, if that is known yet. While it is still `before`, the page is given two frames and this long to change it. */
export async function readSlider(before?: number, limitMs = 0): Promise<number | undefined> {
  const deadline = performance.now() + limitMs;
  for (let frames = 0; sliderValue() === before && (frames < 2 || performance.now() < deadline); frames++)
    await nextFrame();
  return sliderValue();
}
