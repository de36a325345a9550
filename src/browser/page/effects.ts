// What an action's input did in this frame, beside the requests that it sent.
import type { PageEvent } from "../../core/page.ts";
import { copiedText, forgetCopiedText } from "./actions/clipboard.ts";
import { changedValues, endValueWatch } from "./actions/filled-values.ts";
import { describe } from "./actions/targets.ts";
import { clean, renderedText } from "./dom.ts";
import {
  fieldsAreGone,
  forgetSubmit,
  formAgain,
  type InvalidField,
  invalidField,
  isSearchField,
  noteEdited,
  noteSubmit,
  showsSignIn,
  wasEmptied,
} from "./forms.ts";
import { type NewContent, newContent, sampleMessages, watchMessages } from "./messages.ts";
import type { ScriptFacts } from "./tracker/channel.ts";
import { nextTask } from "./wait.ts";

const BUTTONS = "button, [role=button], [role=menuitem], input:is([type=submit], [type=button], [type=image])";
const OPENERS =
  "[aria-haspopup]:not([aria-haspopup=false]), [aria-expanded], [role=tab], [role=combobox], [role=option], [role=switch]";

/** What one frame has seen of an action. */
export interface Observation extends NewContent, ScriptFacts {
  action: number;
  document: number;
  /** What the click or Enter pressed. Only a button can save or delete something, and only `submit` sends a form. */
  pressed?: { kind: "submit" | "button" | "link" | "other"; name: string; search: boolean };
  /** The field that the action changed. Its value is given only if it must be masked. */
  edited?: { search: boolean; password?: string };
  /** Why the browser would not send a form. A script that checks a form itself may send it all the same. */
  rejection?: { field: string; reason: string; byScript: boolean };
  invalid?: InvalidField;
  /** Enter closed the field that was being edited. */
  closedField?: boolean;
  /** This action loaded the document, which shows the submitted form again. */
  formAgain?: boolean;
  showsSignIn: boolean;
  /** The page reacted in some way that a person would notice. */
  reacted: boolean;
  blank: boolean;
  /** The action has since loaded another document. */
  left?: boolean;
}

export interface Effects {
  /** The addresses of downloads that were asked for since the last call. */
  downloads: string[];
  /** What became of the values that were filled earlier. */
  valueEvents: PageEvent[];
  /** What the page put on the clipboard. */
  copied?: string;
}

/** For a document that came in answer to an action's write. */
export interface Arrival {
  action: number;
  /** As `watchMessages` gave it, for the document before. */
  knownText: number[];
  postedFields: string[];
}

type Field = HTMLInputElement;

let observed: number | undefined;
let postedFields: string[] | undefined;
let invalid: Field[] = [];
let submitted: HTMLFormElement | undefined;
/** The path of the action's click. Enter has an empty one. */
let activated: EventTarget[] | undefined;
let pressed: Observation["pressed"];
let edited: Element | undefined;
let reacted = false;
/** False between actions. Changes to values are not collected then, because nothing would report them. */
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

function noteTyping(event: Event): void {
  if (!watching) return;
  reacted = true;
  edited = event.composedPath()[0] as Element;
  noteEdited(edited);
}

function watchRoot(root: Node): void {
  root.addEventListener("invalid", noteInvalid, true);
  if (!reacted) observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

function pressedBy(path: Element[], byEnter: boolean): Observation["pressed"] {
  const control = path.find((element) => element.matches(`${BUTTONS}, ${OPENERS}, a[href], input, label, select`));
  const name = clean(
    control?.ariaLabel ?? (control?.textContent || (control?.matches(BUTTONS) && (control as Field).value) || ""),
  );
  const isLink = control?.matches('a[href]:not([href="#"], [href=""], [href^="javascript:"])');
  const isOther = byEnter
    ? control?.matches(OPENERS)
    : control?.matches(`${OPENERS}, label, select, input:not(${BUTTONS})`);
  const kind = submitted ? "submit" : isOther ? "other" : isLink ? "link" : "button";
  return { kind, name: name.slice(0, 100), search: byEnter && path[0] !== undefined && isSearchField(path[0]) };
}

/** Neither `invalid` nor a mutation leaves its shadow root. Enter in a field, too, clicks the form's button. */
function noteInput(event: Event): void {
  const byEnter = (event as KeyboardEvent).key === "Enter";
  if (event.type === "click") activated ??= event.composedPath();
  else if (byEnter) activated = [];
  const formBefore = submitted;
  for (const node of event.composedPath()) {
    if (node instanceof ShadowRoot) watchRoot(node);
    const { form, type, formNoValidate } = node as Field;
    if (event.type === "click" && form && !formNoValidate && (type === "submit" || type === "image")) submitted = form;
  }
  if (!watching || (event.type !== "click" && !byEnter) || (pressed && submitted === formBefore)) return;
  const path = event.composedPath().filter((node) => node instanceof Element);
  pressed = pressed ? { ...pressed, kind: "submit" } : pressedBy(path, byEnter);
  noteSubmit(submitted);
  // On a busy machine, settling may begin too late for a message that the click itself put up.
  void nextTask().then(sampleMessages);
}

interface NavigateEvent extends Event {
  downloadRequest: string | null;
  destination: { url: string };
}

(window as { navigation?: EventTarget }).navigation?.addEventListener("navigate", (event) => {
  if ((event as NavigateEvent).downloadRequest !== null) downloads.push(event as NavigateEvent);
});

/** Starts watching for an action. A passive action passes no id, and its effects are not observed. */
export function watchEffects(action?: number): (Pick<Arrival, "knownText"> & { showsSignIn: boolean }) | undefined {
  watching = true;
  if (action === undefined) return undefined;
  observed = action;
  invalid = [];
  submitted = activated = pressed = edited = postedFields = undefined;
  reacted = false;
  forgetSubmit();
  watchRoot(document);
  for (const type of ["click", "keydown"]) window.addEventListener(type, noteInput, true);
  for (const type of ["copy", "play", "pause", "scroll"]) window.addEventListener(type, noteReaction, true);
  window.addEventListener("input", noteTyping, true);
  return { knownText: watchMessages(wasEmptied), showsSignIn: showsSignIn() };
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
function rejection(): Observation["rejection"] {
  const isReported = (field: Field): boolean =>
    !edited &&
    hasFocus(field) &&
    ![field, ...(field.labels ?? [])].some((element) => activated?.includes(element) ?? true);
  const field = invalid.find((field) => field.validationMessage && (field.form === submitted || isReported(field)));
  const byScript = field?.form !== submitted || Boolean(submitted?.noValidate);
  return field && { field: describe(field), reason: field.validationMessage, byScript };
}

function isBlank(): boolean {
  const { body } = document;
  if (!body || body.querySelector("img, canvas, svg, video, iframe, embed, object, input, button")) return false;
  return (
    !/\S/.test(renderedText(body)) &&
    !body.querySelector(":not(:defined)") &&
    body.getElementsByTagName("*").length < 50
  );
}

export function observe(facts: ScriptFacts, arrival?: Arrival): Observation | undefined {
  if (observed === undefined && arrival && document.readyState !== "loading") {
    ({ action: observed, postedFields } = arrival);
    watchMessages(wasEmptied, arrival.knownText);
  }
  const blank = Boolean(facts.exception) && isBlank();
  if (observed === undefined && !blank) return undefined;
  const password = edited?.matches("[type=password]") ? (edited as Field).value : undefined;
  return {
    ...facts,
    ...newContent(),
    action: observed ?? 0,
    document: performance.timeOrigin,
    pressed,
    edited: edited && { search: isSearchField(edited), password },
    rejection: rejection(),
    closedField: activated?.length === 0 && fieldsAreGone(),
    ...(postedFields ? formAgain(postedFields) : { invalid: invalidField() }),
    showsSignIn: showsSignIn(),
    reacted: reacted || (document.activeElement?.matches(":read-write, select, canvas") ?? false),
    blank,
  };
}

export function takeEffects(): Effects {
  // A link to another origin is followed, whatever its `download` attribute says.
  const asked = downloads.splice(0).flatMap(({ defaultPrevented, destination: { url } }) => {
    return !defaultPrevented && (url.startsWith("data:") || URL.parse(url)?.origin === origin) ? url.slice(0, 500) : [];
  });
  return { downloads: asked, valueEvents: watching ? changedValues() : [], copied: copiedText() };
}
