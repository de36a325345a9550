import { queryDeep } from "../dom.ts";
import { isNativeField } from "./roles.ts";
import { hidesValue, valueIn } from "./states.ts";

let candidates: Element[] = [];
let covers: Animation[] = [];

/** The text of each field, and of each element that has text of its own, to be searched for secrets. */
export function textsOnShow(): string[] {
  const hasOwnText = (element: Element): boolean =>
    [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  const splitsText = (element: Element): boolean =>
    element.childElementCount > 1 && [...element.children].every((child) => child.childElementCount === 0);
  candidates = queryDeep("body, body *, :host *").filter(
    (element) => isNativeField(element) || ((hasOwnText(element) || splitsText(element)) && element.checkVisibility()),
  );
  return candidates.map((element) =>
    isNativeField(element)
      ? `${valueIn(element)} ${element.getAttribute("placeholder") ?? ""}`
      : (element.textContent ?? ""),
  );
}

/** Blacks out these of the texts, and every field that holds a secret. An animation changes nothing in the DOM. */
export function conceal(indexes: number[]): void {
  const guilty = indexes.flatMap((index) => candidates[index] ?? []);
  const ownText = (element: Element): string => element.textContent ?? "";
  const innermost = guilty.filter(
    (outer) => !guilty.some((inner) => inner !== outer && outer.contains(inner) && ownText(inner) === ownText(outer)),
  );
  const fields = candidates.filter(
    (element) => hidesValue(element) && !element.matches("[type=password]") && valueIn(element),
  );
  const blackOut = { filter: "brightness(0)", backgroundColor: "#000" };
  covers = [...innermost, ...fields].map((element) => element.animate([blackOut, blackOut], { duration: 1e9 }));
  candidates = [];
}

export function reveal(): void {
  for (const cover of covers.splice(0)) cover.cancel();
}
