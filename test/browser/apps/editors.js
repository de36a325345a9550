import "quill/dist/quill.snow.css";
import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";
import { basicSetup, EditorView } from "codemirror";
import IMask from "imask";
import Quill from "quill";
import Sortable from "sortablejs";

const add = (tag, properties = {}) =>
  document.getElementById("app").appendChild(Object.assign(document.createElement(tag), properties));

const quill = new Quill(add("div", { innerHTML: "<p>old</p><p>text</p>" }), { theme: "snow", placeholder: "Letter" });
const tiptap = new Editor({
  element: add("div"),
  extensions: [StarterKit],
  content: "<h1>old</h1><p>text</p>",
  editorProps: { attributes: { "aria-label": "Article" } },
});
const code = new EditorView({
  parent: add("div"),
  doc: "old\ntext",
  extensions: [basicSetup, EditorView.contentAttributes.of({ "aria-label": "Code" })],
});
const phone = IMask(add("input", { placeholder: "Phone" }), { mask: "+{1} (000) 000-0000", lazy: false });
const lists = ["Native", "Pointer"].map((kind) => {
  const list = add("ul", { innerHTML: [1, 2, 3].map((at) => `<li>${kind} ${at}</li>`).join("") });
  Sortable.create(list, { forceFallback: kind === "Pointer", animation: 150 });
  return list;
});

window.state = () => ({
  quill: quill.getSemanticHTML().replaceAll("&nbsp;", " "),
  tiptap: tiptap.getText({ blockSeparator: "\n" }).trim(),
  code: code.state.doc.toString(),
  phone: phone.unmaskedValue,
  lists: lists.map((list) => list.textContent.replace(/\D/g, "")),
});
