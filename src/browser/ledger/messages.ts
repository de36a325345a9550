// Interprets the text that appeared after an action: is it an error, a warning or a confirmation?
import type { PageMessage } from "../page/message-style.ts";
import { type Action, seen } from "./entries.ts";
import { lettersOf } from "./payload.ts";
import { FEW_LINES } from "./rules.ts";
import { saysNoneChanged, saysRefusal, saysSuccess, saysWarning } from "./words.ts";

/** An action that adds this many controls has opened a form, a menu or a dialog. */
const VIEW_CONTROLS = 2;
const QUOTED_MESSAGES = 6;

/** `maybe` is a possible error: the text is red or is worded like a refusal, but nothing else confirms it. */
export type Meaning = "error" | "maybe" | "warning" | "success" | "none";

export interface Objection {
  /** False if the page only seems to have refused. */
  certain: boolean;
  text: string;
  field?: string;
}

function total(action: Action, key: "lines" | "controls"): number {
  return action.observations.values().reduce((sum, observation) => sum + observation[key], 0);
}

export function openedView(action: Action): boolean {
  return total(action, "controls") >= VIEW_CONTROLS || total(action, "lines") > FEW_LINES;
}

export function changedPage(action: Action): boolean {
  return total(action, "controls") + total(action, "lines") > 0;
}

/** The message without the task's own input. A record named "Error log" must not read as an error. */
function withoutInput({ text }: PageMessage, { inputs }: Pick<Action, "inputs">): string {
  // Compare letters only, since the page may have formatted the input, as with Markdown.
  if (inputs.some((input) => lettersOf(input.text).includes(lettersOf(text)) && text.length > 3)) return "";
  return inputs.reduce((rest, input) => (input.text.length > 3 ? rest.replaceAll(input.text, " ") : rest), text);
}

/** A sentence in a red box at the top of the page is an error in any language. */
function isBanner({ tone, boxed, atTop, text }: PageMessage): boolean {
  return tone === "red" && Boolean(boxed && atTop) && /\p{L}.*\s.*\s.*[.!]$|[。！]$/u.test(text);
}

export function meaningOf(message: PageMessage, action: Pick<Action, "inputs">, inSmallChange: boolean): Meaning {
  const { tone, boxed, prominent, field, inRow } = message;
  const text = withoutInput(message, action);
  const refuses = saysRefusal(text);
  const isSentence = text.split(/\s+/).filter((word) => /\p{L}/u.test(word)).length >= 3;
  if (field === "emptied" && !prominent && tone === "red") return "none";
  if (inRow && !(tone === "red" && refuses && isSentence)) return "none";
  if (saysWarning(text) && !(refuses && tone === "red")) return tone === "green" ? "none" : "warning";
  if ((tone || prominent) && saysNoneChanged(text)) return "maybe";
  // A green badge or avatar confirms nothing.
  const isPhrase = /\p{L}\S*\s+\p{L}|[^\p{sc=Latin}\P{L}]{3}/u.test(text);
  if (tone === "green") return saysSuccess(text) || prominent || (boxed && isPhrase) ? "success" : "none";
  // Some sites confirm a deletion in red, in a word or two.
  const isBrief = text.split(/\s+/).length <= 4;
  if (!refuses && saysSuccess(text) && (!tone || isBrief))
    return tone || prominent || inSmallChange ? "success" : "none";
  if (tone === "amber" && refuses && (prominent || boxed || inSmallChange)) return "maybe";
  if (tone === "amber") return boxed && text.trim() ? "warning" : "none";
  if (tone === "red") {
    if (!refuses && saysSuccess(text)) return "maybe";
    // A badge, such as "Closed".
    if (!refuses && boxed && !prominent && /^\p{sc=Latin}+$/u.test(text)) return "none";
    if (prominent || field || isBanner(message) || (refuses && (isSentence || inSmallChange))) return "error";
    // A figure or a label, such as "Overdue".
    if (!inSmallChange || (!isSentence && (/\d/.test(text) || !/\S\s+\S/.test(text)))) return "none";
    return boxed ? "error" : "maybe";
  }
  return refuses && (prominent || inSmallChange) ? "maybe" : "none";
}

function meanings(action: Action): { message: PageMessage; meaning: Meaning }[] {
  const small = total(action, "lines") <= FEW_LINES;
  const shown = action.observations.values().flatMap(({ messages }) => messages);
  const alerts = action.alerts.map(
    (text): PageMessage => ({ text, prominent: true, tone: saysRefusal(text) ? "red" : undefined }),
  );
  return [...shown, ...alerts].flatMap((message) => {
    const meaning = meaningOf(message, action, small);
    // Text that was already on the page counts again only if it refused an earlier action.
    const isOld = message.again && meaning !== "success" && !action.earlierRefusals.includes(message.text);
    return isOld ? [] : { message, meaning };
  });
}

export function messagesOf(action: Action, ...wanted: Meaning[]): PageMessage[] {
  return meanings(action).flatMap(({ message, meaning }) => (wanted.includes(meaning) ? message : []));
}

export function quote(messages: PageMessage[]): string {
  const texts = [...new Set(messages.map(({ text }) => text))];
  return texts
    .filter((text) => !texts.some((other) => other !== text && other.includes(text)))
    .slice(0, QUOTED_MESSAGES)
    .join(" ");
}

/** The page's success message, if it showed one. */
export function confirmation(action: Action): string | undefined {
  return quote(messagesOf(action, "success").slice(0, 2)) || undefined;
}

/** Only a new confirmation that is green or prominent outweighs an error beside it. */
function isClearlyConfirmed(action: Action): boolean {
  return messagesOf(action, "success").some(({ tone, prominent, again }) => (tone === "green" || prominent) && !again);
}

/** Whether the action submits a form, or presses a button after something was filled in. */
export function submits(action: Action): boolean {
  const { kind, search } = seen(action, "pressed") ?? {};
  const filled = action.inputs.some((input) => !input.search);
  return (
    action.kind === "commit" &&
    !search &&
    (kind === "submit" || (filled && (kind === "button" || Boolean(action.ownInput?.file ?? action.navigated))))
  );
}

/** The words of a dialog that the action opened to ask something, such as "Overwrite the file?" */
export function openQuestion(action: Action): string | undefined {
  const shown = action.observations.values().flatMap(({ messages }) => messages);
  const lines = [...shown.filter(({ inDialog, gone }) => inDialog && !gone)];
  return lines.some(({ text }) => /[?？؟]$/.test(text)) ? quote(lines) : undefined;
}

/** Whether Enter closed an inline editor, and its text is nowhere in what the page then showed. */
export function droppedInput(action: Action): boolean {
  const typed = action.inputs.findLast(({ search, password }) => !search && !password);
  if (!typed || !seen(action, "closedField") || openedView(action) || confirmation(action)) return false;
  return !action.observations.values().some(({ text }) => lettersOf(text).includes(lettersOf(typed.text.slice(0, 40))));
}

function standingErrors(action: Action): PageMessage[] {
  const standing = [...action.observations.values().flatMap((observation) => observation.standing)];
  return standing.filter(
    (message) => meaningOf(message, action, true) === (message.tone === "amber" ? "maybe" : "error"),
  );
}

/** Includes the error's other lines, which may be styled differently, like a toast's title and body. */
function errorText(action: Action, errors: PageMessage[]): string {
  const onlyTitles = errors.every(({ text }) => /^\p{sc=Latin}+\W?$/u.test(text));
  const beside = messagesOf(action, "none", "maybe").filter(
    ({ prominent, tone }) => onlyTitles || (prominent && tone && errors.some((error) => error.prominent)),
  );
  return quote([...errors, ...messagesOf(action, "maybe"), ...beside]);
}

function announcesSuccess({ text, boxed, atTop, again }: PageMessage): boolean {
  return Boolean(boxed && atTop && !again) && saysSuccess(text) && !saysRefusal(text);
}

/** Text that the save carried is the record's own. Every write must carry it, since one may only be logging an error. */
function isContent({ text, field }: PageMessage, { entries }: Action): boolean {
  const bodies = entries.flatMap(({ payload }) => payload?.letters ?? []);
  return !field && !saysRefusal(text) && bodies.length > 0 && bodies.every((body) => body.includes(lettersOf(text)));
}

/** The page's objection after an action's writes were answered. `opaque` means that the answers were uninformative. */
export function objectionAfterWrite(action: Action, opaque: boolean): Objection | undefined {
  const samePage =
    !action.ledTo || action.ledTo.split(/[?#]/)[0] === action.url.split(/[?#]/)[0] || seen(action, "formAgain");
  const confirmed = isClearlyConfirmed(action);
  const objects = (text: string): boolean => saysRefusal(text) || saysNoneChanged(text);
  // Ignore a field's validation message while the form is being filled. It matters only on submit.
  const counts = (message: PageMessage): boolean =>
    action.kind === "edit" || confirmed
      ? !message.field
      : Boolean(samePage) || isBanner(message) || (!message.field && objects(withoutInput(message, action)));
  // Sites redirect to a new address after a save. What reads as an error there may be a form's hint.
  const redirected = action.entries.some(({ redirectedTo }) => redirectedTo);
  const movedOn = redirected && action.ledTo && action.ledTo.split("#")[0] !== action.url.split("#")[0];
  const onlyTopCounts = movedOn && messagesOf(action, "success", "warning").some(announcesSuccess);
  const isRelated = (message: PageMessage): boolean =>
    !action.unrelatedErrors.includes(message.text) &&
    !isContent(message, action) &&
    (!onlyTopCounts || Boolean(message.atTop || message.prominent || (message.tone && message.field)));
  // Red text on the next page may be its content. An error that was shown before leaving is about the write.
  const beforeLeaving = [...action.observations.values()].flatMap(({ left, messages }) => (left ? messages : []));
  const errors = messagesOf(action, "error")
    .filter((message) => counts(message) || (beforeLeaving.includes(message) && !message.field))
    .filter(isRelated);
  const invalid = action.kind === "commit" && !confirmed ? seen(action, "invalid") : undefined;
  const isClear = !movedOn || invalid || errors.some(({ prominent, boxed, atTop }) => prominent || (boxed && atTop));
  if (errors.length > 0)
    return {
      certain: Boolean(samePage && isClear) && !confirmed,
      text: errorText(action, errors),
      field: invalid?.field,
    };
  if (confirmed || action.kind === "edit") return undefined;
  const standing = standingErrors(action);
  if (invalid) return { certain: !invalid.already, text: invalid.reason || quote(standing), field: invalid.field };
  const maybe = messagesOf(action, "maybe").filter(counts).filter(isRelated);
  const still = opaque ? standing.filter(({ text }) => action.earlierRefusals.includes(text)) : [];
  // A rejected form usually comes back with no redirect. A warning on it may be the only sign of the rejection.
  const cameBack = seen(action, "formAgain") && !redirected && !confirmation(action);
  const warned = cameBack ? messagesOf(action, "warning").filter(({ boxed }) => boxed) : [];
  if (maybe.length + still.length === 0) return warned.length > 0 ? { certain: false, text: quote(warned) } : undefined;
  return { certain: Boolean(seen(action, "formAgain")) && !movedOn, text: quote([...maybe, ...still]) };
}

/** The page's objection to an action that sent no write. Red text in a newly opened view is usually just content. */
export function objectionWithoutWrite(action: Action, hasRead: boolean): Objection | undefined {
  const pressed = seen(action, "pressed")?.kind;
  const submitted = submits(action);
  if (action.kind !== "commit" || action.ledTo || !(submitted || pressed === "button")) return undefined;
  // A field validates itself when it loses the focus, whatever was clicked.
  const didMore = pressed !== "submit" && total(action, "lines") > messagesOf(action, "error", "maybe").length;
  const errors = messagesOf(action, "error").filter((message) => {
    if (message.field && !message.prominent && didMore) return false;
    const refuses = saysRefusal(withoutInput(message, action));
    if (openedView(action))
      return refuses && (pressed === "submit" || (submitted && message.prominent && !message.field));
    return submitted || (refuses && (!hasRead || message.prominent));
  });
  const invalid =
    submitted && !openedView(action) && (errors.length > 0 || !didMore) ? seen(action, "invalid") : undefined;
  if (isClearlyConfirmed(action)) return undefined;
  if (errors.length > 0) return { certain: true, text: errorText(action, errors), field: invalid?.field };
  if (!submitted || openedView(action)) return undefined;
  // What a read brought may be its result. A popup is no result, though the page may have had to fetch its template.
  const maybe = messagesOf(action, "maybe").filter(({ prominent }) => !hasRead || prominent);
  // An error that appeared while the form was being filled may be what blocked the submit.
  const standing = pressed === "submit" || !changedPage(action) ? standingErrors(action) : [];
  if (invalid && (!invalid.already || pressed === "submit" || !changedPage(action)))
    return { certain: true, text: invalid.reason || quote([...maybe, ...standing]), field: invalid.field };
  return maybe.length + standing.length > 0 ? { certain: true, text: quote([...maybe, ...standing]) } : undefined;
}
