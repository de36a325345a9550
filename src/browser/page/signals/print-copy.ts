const LEFT_OUT = "script, noscript, base, object, embed, meta[http-equiv], link:not([rel~=stylesheet])";

function styleOf(sheet: CSSStyleSheet, into: Document): Element {
  const style = into.createElement("style");
  style.media = sheet.media.mediaText;
  // Libraries add rules that are in no element's text.
  style.textContent = sheet.disabled ? "" : Array.from(sheet.cssRules, ({ cssText }) => cssText).join("\n");
  return style;
}

function pictureOf(canvas: HTMLCanvasElement): string {
  try {
    return canvas.toDataURL();
  } catch {
    // It shows another site's image.
    return "";
  }
}

/** Puts into markup what an element holds only as state. */
function copyElement(element: Element, into: Document): Element {
  const copy = into.importNode(element);
  // Not `instanceof`: a popup's elements may have been made by its opener.
  const { checked, selected, value, type } = element as HTMLInputElement & HTMLOptionElement;
  switch (element.localName) {
    case "input":
      copy.setAttribute("value", type === "password" ? "" : value);
      copy.toggleAttribute("checked", checked);
      break;
    case "option":
      copy.toggleAttribute("selected", selected);
      break;
    case "textarea":
      copy.textContent = value;
      return copy;
    case "img":
      copy.removeAttribute("loading");
      break;
    case "canvas": {
      const { style } = copy as HTMLElement;
      style.setProperty("background", `url("${pictureOf(element as HTMLCanvasElement)}") 0 0 / 100% 100%`);
      break;
    }
    case "iframe": {
      const inner = (element as HTMLIFrameElement).contentDocument;
      copy.removeAttribute("src");
      copy.setAttribute("srcdoc", inner ? printCopy(inner) : "");
    }
  }
  if (element.shadowRoot) {
    const template = into.createElement("template");
    template.setAttribute("shadowrootmode", "open");
    copyChildren(element.shadowRoot, template.content, into);
    template.content.append(...element.shadowRoot.adoptedStyleSheets.map((sheet) => styleOf(sheet, into)));
    copy.append(template);
  }
  copyChildren(element, copy, into);
  return copy;
}

function copyChildren(from: ParentNode, to: ParentNode, into: Document): void {
  for (const node of from.childNodes) {
    const element = node.nodeType === Node.ELEMENT_NODE ? (node as HTMLStyleElement) : undefined;
    if (!element) to.append(into.importNode(node));
    else if (element.localName === "style" && element.sheet) to.append(styleOf(element.sheet, into));
    else if (!element.matches(LEFT_OUT)) to.append(copyElement(element, into));
  }
}

/** A document as it stands, as HTML that shows the same with no script. */
export function printCopy(from: Document): string {
  const into = from.implementation.createHTMLDocument();
  const root = copyElement(from.documentElement, into);
  root.querySelector("head")?.prepend(Object.assign(into.createElement("base"), { href: from.baseURI }));
  root.append(...from.adoptedStyleSheets.map((sheet) => styleOf(sheet, into)));
  return (from.compatMode === "BackCompat" ? "" : "<!doctype html>") + root.outerHTML;
}
