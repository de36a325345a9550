// Most sites refuse a form with HTTP 200, or before they send it, and mark what is wrong in the same few ways.

import { describe } from "./actions/targets.ts";
import { clean, renderedText } from "./dom.ts";
import { currentScan } from "./snapshot/refs.ts";

const FIELDS = "input:not([type=hidden], [type=submit], [type=button], [type=image]), textarea, select";
const MARKED = '[aria-invalid="true"], .is-invalid, .field.error *, .has-error *, .field_with_errors *';
const MESSAGES =
  ".errorlist, .invalid-feedback, .field-error, .form-error, .error-message, .flash-error, .alert-danger, .alert-error, .negative.message, div.error, p.error, span.error";
const LISTED_MESSAGES = 20;

type Field = HTMLInputElement;

export interface FormError {
  field: string;
  reason: string;
}

/** A form as it stood when it was submitted. */
export interface SubmittedForm {
  form: HTMLFormElement;
  fields: { field: Field; value: string; marked: boolean }[];
  messages: string[];
}

function fieldsIn(root: ParentNode): Field[] {
  return [...root.querySelectorAll<Field>(FIELDS)].filter((field) => field.checkVisibility());
}

/** The error messages on show. */
export function errorMessages(root: ParentNode = document): string[] {
  return [...root.querySelectorAll<HTMLElement>(MESSAGES)]
    .slice(0, LISTED_MESSAGES)
    .filter(
      (message) =>
        message.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && !message.querySelector(FIELDS),
    )
    .flatMap((message) => clean(renderedText(message)).slice(0, 2000) || []);
}

function errorOf(field: Field | undefined, messages: string[]): FormError | undefined {
  if (!field) return messages.length > 0 ? { field: "the page says", reason: messages.join(" ") } : undefined;
  const notes = [...(field.ariaErrorMessageElements ?? []), ...(field.ariaDescribedByElements ?? [])];
  const said = messages.join(" ") || clean(notes.map(({ textContent }) => textContent).join(" "));
  // A page that has just arrived has not been scanned, so its fields have no names yet.
  currentScan();
  return { field: describe(field), reason: said || "the page marks it as invalid." };
}

export function noteSubmit(form: HTMLFormElement): SubmittedForm {
  const fields = fieldsIn(form).map((field) => ({ field, value: field.value, marked: field.matches(MARKED) }));
  return { form, fields, messages: errorMessages(form) };
}

/** For a form that a script has handled. One that it has emptied went through, whatever it now marks as missing. */
export function errorInForm({ form, fields, messages }: SubmittedForm, sent: boolean): FormError | undefined {
  const kept = fields.filter(({ field, value }) => field.value === value || field.type === "password");
  if (kept.length < fields.length || !form.checkVisibility()) return undefined;
  const bad = kept.find(({ field, marked }) => field.checkVisibility() && field.matches(MARKED) && !(sent && marked));
  const shown = errorMessages(form);
  return errorOf(bad?.field, bad ? shown : shown.filter((message) => !messages.includes(message)));
}

/** For the page that answered a form: whether it shows that form again, with an error that was not there before. */
export function errorInAnswer(posted: readonly string[], known: readonly string[]): FormError | undefined {
  const again = (posted.length > 0 ? fieldsIn(document) : []).filter(({ name }) => posted.includes(name));
  if (again.length === 0) return undefined;
  const messages = errorMessages().filter((message) => !known.includes(message));
  return errorOf(
    again.find((field) => field.matches(MARKED)),
    messages,
  );
}
