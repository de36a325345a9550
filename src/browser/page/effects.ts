// What an action's input did in this frame, beside the requests that it sent.
import type { PageEvent } from "../../core/page.ts";
import { copiedText, forgetCopiedText } from "./actions/clipboard.ts";
import { changedValues, endValueWatch } from "./actions/filled-values.ts";
import { describe } from "./actions/targets.ts";
import {
  errorInAnswer,
  errorInForm,
  errorMessages,
  type FormError,
  noteSubmit,
  type SubmittedForm,
} from "./form-errors.ts";

export interface Effects {
  /** Why a form was not sent. A script that checks a form itself may send it all the same. */
  rejection?: FormError & { byScript: boolean };
  /** The error that the site itself shows for the form that was submitted. */
  formError?: FormError;
  errorMessages: string[];
  /** The page reacted in some way that a person would notice. */
  reacted: boolean;
  /** The action changed a field. */
  typed: boolean;
  /** The addresses of downloads that were asked for since the last call. */
  downloads: string[];
  /** What became of the values that were filled earlier. */
  valueEvents: PageEvent[];
  /** What the page put on the clipboard. */
  copied?: string;
}

/** What the tab knows of an action's writes. */
export interface SentByAction {
  anything: boolean;
  /** The names of the fields of a form that it posted. */
  fields: string[];
  errorsBefore: string[];
}

type Field = HTMLInputElement;

let invalid: Field[] = [];
let submitted: SubmittedForm | undefined;
/** The path of the action's click. Enter has an empty one. */
let activated: EventTarget[] | undefined;
let reacted = false;
let typed = false;
/** A wait between actions reports nothing, so a change that it found would be lost. */
let watching = false;
const downloads: NavigateEvent[] = [];
const observer = new MutationObserver(noteReaction);

function noteReaction(): void {
  reacted = true;
  observer.disconnect();
}

function noteInvalid({ target }: Event): void {
  invalid.push(target as Field);
}

function noteTyping(): void {
  typed = reacted = true;
}

function watchRoot(root: Node): void {
  root.addEventListener("invalid", noteInvalid, true);
  if (!reacted) observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

/** Neither `invalid` nor a mutation leaves its shadow root. Enter in a field, too, clicks the form's button. */
function noteInput(event: Event): void {
  if (event.type === "click") activated ??= event.composedPath();
  else if ((event as KeyboardEvent).key === "Enter") activated = [];
  for (const node of event.composedPath()) {
    if (node instanceof ShadowRoot) watchRoot(node);
    const { form, type, formNoValidate } = node as Field;
    if (event.type === "click" && form && !formNoValidate && (type === "submit" || type === "image"))
      submitted = noteSubmit(form);
  }
}

interface NavigateEvent extends Event {
  downloadRequest: string | null;
  destination: { url: string };
}

(window as { navigation?: EventTarget }).navigation?.addEventListener("navigate", (event) => {
  if ((event as NavigateEvent).downloadRequest !== null) downloads.push(event as NavigateEvent);
});

export function watchEffects(): void {
  invalid = [];
  submitted = activated = undefined;
  reacted = typed = false;
  watching = true;
  watchRoot(document);
  for (const type of ["click", "keydown"]) window.addEventListener(type, noteInput, true);
  for (const type of ["copy", "play", "pause", "scroll"]) window.addEventListener(type, noteReaction, true);
  window.addEventListener("input", noteTyping, true);
}

export function endEffects(): void {
  watching = false;
  endValueWatch();
  forgetCopiedText();
}

function hasFocus(element: Element): boolean {
  return (element.getRootNode() as Document | ShadowRoot).activeElement === element;
}

/** The browser draws its message outside the page, and focuses the field if it can. Scripts also check fields as one types. */
function rejection(): Effects["rejection"] {
  const isReported = (field: Field): boolean =>
    !typed &&
    hasFocus(field) &&
    ![field, ...(field.labels ?? [])].some((element) => activated?.includes(element) ?? true);
  const field = invalid.find(
    (field) => field.validationMessage && (field.form === submitted?.form || isReported(field)),
  );
  const byScript = field?.form !== submitted?.form || Boolean(submitted?.form.noValidate);
  return field && { field: describe(field), reason: field.validationMessage, byScript };
}

export function takeEffects(sent?: SentByAction): Effects {
  // A link to another origin is followed, whatever its `download` attribute says.
  const asked = downloads.splice(0).flatMap(({ defaultPrevented, destination: { url } }) => {
    return !defaultPrevented && (url.startsWith("data:") || URL.parse(url)?.origin === origin) ? url.slice(0, 500) : [];
  });
  const editing = document.activeElement?.matches(":read-write, select, canvas") ?? false;
  return {
    rejection: rejection(),
    formError:
      sent && (submitted ? errorInForm(submitted, sent.anything) : errorInAnswer(sent.fields, sent.errorsBefore)),
    errorMessages: errorMessages(),
    reacted: reacted || editing,
    typed,
    downloads: asked,
    valueEvents: watching ? changedValues() : [],
    copied: copiedText(),
  };
}
