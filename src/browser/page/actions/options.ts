import { ActionError, clean, foldText } from "../dom.ts";
import { hiddenValues, valueIn } from "../snapshot/states.ts";
import { recordFormsOf } from "./aliases.ts";
import { beforeChoosing, pageIsAsBefore } from "./chosen-value.ts";
import { dispatchChange } from "./fields.ts";
import { forgetValue } from "./filled-values.ts";
import { listed } from "./option-names.ts";
import { describe, getTarget, lastTarget } from "./targets.ts";

function nativeOption(select: HTMLSelectElement, wanted: string, secret: boolean): HTMLOptionElement {
  const options = [...select.options];
  const tests: ((option: HTMLOptionElement) => boolean)[] = [
    ({ label }) => clean(label) === wanted,
    ({ value }) => value === wanted,
    ({ label }) => recordFormsOf(label).includes(foldText(wanted)),
  ];
  const found = tests.map((test) => options.filter(test)).find((fits) => fits.length > 0) ?? [];
  const option = found.find((fit) => !fit.matches(":disabled")) ?? found[0];
  // Its near matches would give a secret away.
  if (secret && (!option || option.matches(":disabled")))
    throw new ActionError(`${describe(select)} has no enabled option for that secret.`);
  if (!option) {
    const names = options.map(({ label }) => clean(label));
    throw new ActionError(
      `${describe(select)} has no option ${JSON.stringify(wanted)}. It has ${listed(names, wanted) || "none"}.`,
    );
  }
  if (option.matches(":disabled"))
    throw new ActionError(`The option ${JSON.stringify(clean(option.label))} is disabled.`);
  return option;
}

/** A native list's popup is drawn outside the page, so its choice is set, and announced as the browser would. */
export function selectNative(values: string[], secret: boolean): string {
  const select = getTarget("target") as HTMLSelectElement;
  if (values.length !== 1 && !select.multiple) throw new ActionError(`${describe(select)} takes one option.`);
  const chosen = values.map((value) => nativeOption(select, value, secret));
  if (secret) hiddenValues.add(select);
  beforeChoosing();
  forgetValue(select);
  select.focus({ preventScroll: true });
  for (const option of select.options) option.selected = chosen.includes(option);
  const value = valueIn(select);
  dispatchChange(select);
  return value;
}

/** A list that no form sends, and that stands at a first option which is no value, after doing something. */
export function isCommandList(sentRequest: boolean): boolean {
  const select = lastTarget("target") as HTMLSelectElement;
  const [first] = select.options;
  const isHeading = first && (first.value === "" || first.disabled || /(…|\.{3})$/.test(first.label));
  if (!sentRequest && pageIsAsBefore()) return false;
  return select.selectedIndex === 0 && Boolean(isHeading) && !(select.form && select.name) && !select.required;
}
