import type { Tab } from "../tab/tab.ts";

/** Runs in the page. Gives the text of the field that has the focus, after emptying it if told to. */
function useFocusedField(empty: boolean): string {
  let field = document.hasFocus() ? document.activeElement : null;
  while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  const isNative = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (!(field instanceof HTMLElement && (isNative || field.isContentEditable))) return "";
  const property = isNative ? "value" : "textContent";
  if (empty) {
    Reflect.set(field, property, "");
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  }
  return Reflect.get(field, property);
}

/** Before a person edits a field that holds a secret. Changed by one letter, it would no longer be recognised and hidden. */
export async function clearFocusedSecret(tab: Tab, mask: (text: string) => string): Promise<void> {
  await tab.frames.inEach(async (frame) => {
    const { value } = await frame.run(String(useFocusedField), [{ value: false }]);
    if (mask(value) !== value) await frame.run(String(useFocusedField), [{ value: true }]);
  });
}
