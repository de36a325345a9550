/** A field of the form that is being submitted, which then goes no further. */
export function fieldOf(event: Event, name: string): string {
  event.preventDefault();
  return String(new FormData(event.currentTarget as HTMLFormElement).get(name)).trim();
}

/** Asks before a click that cannot be undone. The second click of a double-click would hit whatever took the row's place. */
export function confirmed(click: MouseEvent, question: string): boolean {
  return click.detail <= 1 && confirm(question);
}
