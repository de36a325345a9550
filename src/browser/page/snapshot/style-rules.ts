/** What a style rule says of an element that its computed style does not, or only at great cost. */
export type StyleHint = "shows-on-hover" | "points-on-hover" | "generated-text";

interface Rule {
  hint: StyleHint;
  selector: string;
}

const PSEUDO = /::?(before|after)$/;
const read = new WeakMap<CSSStyleSheet, { count: number; rules: Rule[] }>();

function hintOf(selector: string, style: CSSStyleDeclaration): StyleHint | undefined {
  if (PSEUDO.test(selector)) return /attr\(|"[^"]*[\p{L}\p{N}]/u.test(style.content) ? "generated-text" : undefined;
  if (selector.endsWith(":hover")) return style.cursor === "pointer" ? "points-on-hover" : undefined;
  if (!/:hover\S*\s+\S/.test(selector)) return undefined;
  const { display, visibility, opacity, maxHeight, left } = style;
  const reveals = (display && display !== "none") || visibility === "visible" || opacity === "1" || maxHeight || left;
  return reveals ? "shows-on-hover" : undefined;
}

function hintRules(rules: CSSRuleList): Rule[] {
  return [...rules].flatMap((rule) => {
    if (!(rule instanceof CSSStyleRule)) return rule instanceof CSSGroupingRule ? hintRules(rule.cssRules) : [];
    const { selectorText } = rule;
    if (!/:(hover|before|after)/.test(selectorText)) return [];
    return selectorText.split(/,\s*(?![^(]*\))/).flatMap((selector) => {
      const hint = hintOf(selector, rule.style);
      return hint ? [{ hint, selector }] : [];
    });
  });
}

function rulesOf(sheet: CSSStyleSheet): Rule[] {
  try {
    const { cssRules } = sheet;
    if (read.get(sheet)?.count !== cssRules.length)
      read.set(sheet, { count: cssRules.length, rules: hintRules(cssRules) });
  } catch {
    // Another origin's sheet cannot be read.
  }
  return read.get(sheet)?.rules ?? [];
}

/** For `li:hover > ul`, the `li` of a `ul` that is hidden until then. */
function triggerOf(revealed: Element, selector: string): Element[] {
  const trigger = selector.slice(0, selector.indexOf(":hover"));
  const found = revealed.parentElement?.closest(trigger) ?? revealed.previousElementSibling;
  if (!found?.matches(trigger)) return [];
  const hidden = !revealed.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  return hidden || revealed.clientHeight === 0 || found.matches(":hover") ? [found] : [];
}

/** Adds the tree's elements to the set of each hint that applies to them. */
export function collectStyleHints(root: Document | ShadowRoot, hints: Record<StyleHint, Set<Element>>): void {
  for (const { hint, selector } of [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(rulesOf)) {
    try {
      const matches = [...root.querySelectorAll(selector.replaceAll(":hover", "").replace(PSEUDO, ""))];
      const elements = hint === "shows-on-hover" ? matches.flatMap((match) => triggerOf(match, selector)) : matches;
      for (const element of elements) hints[hint].add(element);
    } catch {
      // Without its pseudo-class, it is not a selector.
    }
  }
}
