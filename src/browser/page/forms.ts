// What a page's forms say: what was typed into them, which fields are marked as wrong, and whether one signs a person in.
import { SEARCH_WORDS, SIGN_IN_WORDS } from "../ledger/words.ts";
import { describe } from "./actions/targets.ts";
import { boxTone } from "./colors.ts";
import { clean, parentOf } from "./dom.ts";
import { FIELDS, hasErrorClass } from "./message-style.ts";
import { currentScan } from "./snapshot/refs.ts";

const REMEMBERED_FIELDS = 100;

type Field = HTMLInputElement;

export interface InvalidField {
  field: string;
  reason: string;
  /** It was marked before the action, too. */
  already: boolean;
}

/** The fields that actions have changed in this document. */
const edited = new Set<Field>();
/** Those and the submitted form's, as they stood when the action's click came. */
let before = new Map<Field, { value: string; marked: boolean }>();

export function noteEdited(field: EventTarget | undefined): void {
  if (field instanceof Element && field.matches(FIELDS)) edited.add(field as Field);
  if (edited.size > REMEMBERED_FIELDS) edited.delete(edited.values().next().value as Field);
}

function fieldsIn(root: ParentNode): Field[] {
  return [...root.querySelectorAll<Field>(FIELDS)]
    .slice(0, REMEMBERED_FIELDS)
    .filter((field) => field.checkVisibility());
}

function isMarked(field: Field): boolean {
  if (field.getAttribute("aria-invalid") === "true") return true;
  const wrapper = parentOf(field);
  const alone = [field, wrapper, wrapper && parentOf(wrapper)].filter(
    (box): box is Element => box !== undefined && box.querySelectorAll(FIELDS).length <= 1,
  );
  // Some themes draw the focus, and what is checked, in red.
  const showsFocus = field.matches(":focus, [type=checkbox], [type=radio], [type=range], [type=color]");
  return alone.some((box) => hasErrorClass(box) || (!showsFocus && boxTone(getComputedStyle(box)) === "red"));
}

/** For a click or Enter, with the form that it submits, if any. */
export function noteSubmit(form?: HTMLFormElement): void {
  const fields = [...edited, ...(form ? fieldsIn(form) : [])].filter((field) => field.isConnected);
  before = new Map(fields.map((field) => [field, { value: field.value, marked: isMarked(field) }]));
}

export function forgetSubmit(): void {
  before = new Map();
}

export function wasEmptied(field: Element): boolean {
  const { value, type } = field as Field;
  return Boolean(before.get(field as Field)?.value) && !value && type !== "password";
}

/** Whether the fields that were filled have all left the page since the click or key. */
export function fieldsAreGone(): boolean {
  return before.size > 0 && before.keys().every((field) => !field.isConnected);
}

function invalid(field: Field, already: boolean): InvalidField {
  const notes = [...(field.ariaErrorMessageElements ?? []), ...(field.ariaDescribedByElements ?? [])];
  // A page that has just arrived has not been scanned, so its fields have no names yet.
  currentScan();
  return { field: describe(field), reason: clean(notes.map(({ textContent }) => textContent).join(" ")), already };
}

/** A form that the page has emptied went through, whatever it now marks as missing. */
export function invalidField(): InvalidField | undefined {
  if (before.keys().some(wasEmptied)) return undefined;
  const marked = [...before].filter(([field]) => field.checkVisibility() && isMarked(field));
  const [field, was] = marked.find(([, { marked }]) => !marked) ?? marked[0] ?? [];
  return field && invalid(field, Boolean(was?.marked));
}

/** For the page that answered a form: whether it shows that form again, and which field it marks. */
export function formAgain(posted: readonly string[]): { formAgain: boolean; invalid?: InvalidField } {
  const again = (posted.length > 0 ? fieldsIn(document) : []).filter(({ name }) => posted.includes(name));
  const marked = again.find((field) => field.getAttribute("aria-invalid") === "true" || field.matches(".is-invalid"));
  return { formAgain: again.length > 0, invalid: marked && invalid(marked, false) };
}

/** One password and at most a name and a code beside it, under words that speak of signing in. */
export function showsSignIn(): boolean {
  const [password, second] = [...document.querySelectorAll<Field>("input[type=password]")].filter((field) =>
    field.checkVisibility(),
  );
  if (!password || second || password.autocomplete === "new-password") return false;
  const form = password.form ?? document.body;
  const others = fieldsIn(form).filter((field) => field.matches("input:not([type=checkbox], [type=radio])"));
  const buttons = [...form.querySelectorAll<Field>("button, [type=submit]")].map(
    (it) => `${it.textContent} ${it.value}`,
  );
  const words = `${location.pathname} ${location.hash} ${document.title} ${buttons.join(" ")}`;
  return others.length <= 3 && (password.autocomplete === "current-password" || SIGN_IN_WORDS.test(words));
}

/** What is typed into a search box or a list's filter only looks something up. */
export function isSearchField(field: Element): boolean {
  if (field.matches("[type=search], [role=searchbox], [role=combobox], [aria-autocomplete], search *, [role=search] *"))
    return true;
  const { name, placeholder, ariaLabel, labels } = field as Field;
  return [name, placeholder, ariaLabel, labels?.[0]?.textContent].some((text) => SEARCH_WORDS.test(clean(text)));
}
