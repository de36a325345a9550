const read = new WeakMap<CSSStyleSheet, { rules: number; selectors: string[] }>();

function revealingSelectors(rules: CSSRuleList): string[] {
  return [...rules].flatMap((rule) => {
    if (!(rule instanceof CSSStyleRule))
      return rule instanceof CSSGroupingRule ? revealingSelectors(rule.cssRules) : [];
    const { selectorText } = rule;
    if (!selectorText.includes(":hover")) return [];
    const { display, visibility, opacity, maxHeight, left } = rule.style;
    const reveals = (display && display !== "none") || visibility === "visible" || opacity === "1" || maxHeight || left;
    return reveals ? selectorText.split(/,(?![^(]*\))/).filter((selector) => /:hover\S*\s+\S/.test(selector)) : [];
  });
}

function selectorsOf(sheet: CSSStyleSheet): string[] {
  try {
    const { cssRules } = sheet;
    if (read.get(sheet)?.rules !== cssRules.length) {
      read.set(sheet, { rules: cssRules.length, selectors: revealingSelectors(cssRules) });
    }
  } catch {
    // Another origin's sheet cannot be read.
  }
  return read.get(sheet)?.selectors ?? [];
}

/** The elements that, by a style rule such as `li:hover > ul`, show something hidden while they are hovered. */
export function hoverTriggers(root: Document | ShadowRoot): Element[] {
  return [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(selectorsOf).flatMap((selector) => {
    try {
      const trigger = selector.slice(0, selector.indexOf(":hover"));
      return [...root.querySelectorAll(selector.replaceAll(":hover", ""))].flatMap((revealed) => {
        const found = revealed.parentElement?.closest(trigger) ?? revealed.previousElementSibling;
        if (!found?.matches(trigger)) return [];
        const hidden = !revealed.checkVisibility({ visibilityProperty: true, opacityProperty: true });
        return hidden || revealed.clientHeight === 0 || found.matches(":hover") ? [found] : [];
      });
    } catch {
      // Without `:hover`, it is not a selector.
      return [];
    }
  });
}
