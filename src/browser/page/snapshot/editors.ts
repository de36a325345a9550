import { selfAndAncestors } from "../dom.ts";

/** A widget that draws its own text, and takes keys through an input that nobody sees. */
export interface EditorWidget {
  kind: "code" | "terminal";
  root: Element;
  input: HTMLElement;
}

/** By the class of the widget's root: Monaco with and without EditContext, Ace, CodeMirror 5 and xterm.js. */
const INPUTS: Record<string, string> = {
  "monaco-editor": ".native-edit-context, textarea.inputarea",
  ace_editor: "textarea.ace_text-input",
  CodeMirror: ":scope > div > textarea",
  xterm: "textarea.xterm-helper-textarea",
};
const ROOT_CLASS = new RegExp(`(?:^| )(${Object.keys(INPUTS).join("|")})(?: |$)`);

/** The widget of which this element is the root. */
export function editorAt(root: Element): EditorWidget | undefined {
  const name = ROOT_CLASS.exec(root.getAttribute("class") ?? "")?.[1];
  const input = name && root.querySelector<HTMLElement>(INPUTS[name] as string);
  return input ? { kind: name === "xterm" ? "terminal" : "code", root, input } : undefined;
}

export function editorAround(element: Element): EditorWidget | undefined {
  return selfAndAncestors(element).map(editorAt).find(Boolean);
}

/** The widget that takes its keys through this element. */
export function editorOf(input: Element): EditorWidget | undefined {
  const editor = input.matches("textarea, .native-edit-context") ? editorAround(input) : undefined;
  return editor?.input === input ? editor : undefined;
}

/** The lines that are drawn, from the top. Monaco reuses their elements in any order. */
export function linesOf({ root }: EditorWidget): Element[] {
  const lines = [...root.querySelectorAll(".view-line, .ace_line, .CodeMirror-line, .xterm-rows > div")];
  return lines.sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top);
}
