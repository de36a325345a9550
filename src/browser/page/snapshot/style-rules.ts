/** Facts that are read from style rules, because computed styles lack them or are too slow to ask. */
export type StyleHint = "shows-on-hover" | "shown-on-hover" | "points-on-hover" | "generated-text";

interface Rule {
  hint: StyleHint;
  selector: string;
}

const BUTTONS = 'button, [role="button"]';
const HOVER_BUTTONS = 8;
const ROW_HEIGHT = 200;
const PSEUDO = /::?(before|after)$/;

function hintOf(selector: string, style: CSSStyleDeclaration): StyleHint | undefined {
  if (PSEUDO.test(selector)) return /attr\(|"[^"]*[\p{L}\p{N}]/u.test(style.content) ? "generated-text" : undefined;
  if (selector.endsWith(":hover")) return style.cursor === "pointer" ? "points-on-hover" : undefined;
  if (!/:hover\S*\s+\S/.test(selector)) return undefined;
  const { display, visibility, opacity, maxHeight, left, position } = style;
  const reveals =
    (display && display !== "none") || visibility === "visible" || opacity === "1" || maxHeight || left || position;
  return reveals ? "shows-on-hover" : undefined;
}

/** A rule's selectors that may give a hint. Its declarations are read each time, since scripts edit those. */
const candidates = new WeakMap<CSSRule, string[]>();

function hintRules(rules: CSSRuleList, found: Rule[] = []): Rule[] {
  for (let at = 0, count = rules.length; at < count; at++) {
    const rule = rules[at] as CSSRule;
    if (!(rule instanceof CSSStyleRule)) {
      if (rule instanceof CSSGroupingRule) hintRules(rule.cssRules, found);
      continue;
    }
    let selectors = candidates.get(rule);
    if (!selectors) {
      const { selectorText } = rule;
      selectors = /:(hover|before|after)/.test(selectorText) ? selectorText.split(/,\s*(?![^(]*\))/) : [];
      candidates.set(rule, selectors);
    }
    for (const selector of selectors) {
      const hint = hintOf(selector, rule.style);
      if (hint) found.push({ hint, selector });
    }
  }
  return found;
}

function rulesOf(sheet: CSSStyleSheet): Rule[] {
  try {
    return hintRules(sheet.cssRules);
  } catch {
    // Another origin's sheet cannot be read.
    return [];
  }
}

/** For `li:hover > ul`, the `li` of a `ul` that is hidden until then. */
function triggerOf(revealed: Element, selector: string): Element[] {
  const trigger = selector.slice(0, selector.indexOf(":hover"));
  const found = revealed.parentElement?.closest(trigger) ?? revealed.previousElementSibling;
  if (!found?.matches(trigger)) return [];
  const hidden = !revealed.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  return hidden || revealed.clientHeight === 0 || found.matches(":hover") ? [found] : [];
}

/** The buttons or links that a row shows on hover. They are always listed, since a click hovers first. Menus are not. */
export function hoverButtons(revealed: Element): Element[] {
  // Links that pop up are a menu, unless they are a table row's.
  const linksCount = revealed.closest('tr, [role="row"]') !== null || getComputedStyle(revealed).position === "static";
  const actions = linksCount ? `${BUTTONS}, a[href]` : BUTTONS;
  if (revealed.matches(actions)) return [revealed];
  const buttons = [...revealed.querySelectorAll(actions)].filter(
    (button) =>
      getComputedStyle(button).display !== "none" && (button.parentElement === revealed || button.checkVisibility()),
  );
  const isMenu = revealed.matches(`ul, [role="menu"], :has(input${linksCount ? "" : ", a[href]"})`);
  return isMenu || buttons.length > HOVER_BUTTONS ? [] : buttons;
}

/** Whether what a hover rule reveals is in view only because of the pointer, now or a moment ago. */
export function isHoverDependent(revealed: Element): boolean {
  return (
    getComputedStyle(revealed).opacity !== "1" || (revealed.closest(":hover")?.clientHeight ?? ROW_HEIGHT) < ROW_HEIGHT
  );
}

/** Adds the tree's elements to the set of each hint that applies to them. */
export function collectStyleHints(root: Document | ShadowRoot, hints: Record<StyleHint, Set<Element>>): void {
  for (const { hint, selector } of [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(rulesOf)) {
    try {
      const matches = [...root.querySelectorAll(selector.replaceAll(":hover", "").replace(PSEUDO, ""))];
      for (const match of matches) {
        if (hint !== "shows-on-hover") hints[hint].add(match);
        else if (hoverButtons(match).length > 0) hints["shown-on-hover"].add(match);
        else for (const trigger of triggerOf(match, selector)) hints[hint].add(trigger);
      }
    } catch {
      // Without its pseudo-class, it is not a selector.
    }
  }
}
