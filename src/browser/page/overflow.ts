/** What makes the page scroll sideways, if it does. It is sent to the page by itself, so it uses nothing outside it. */
export function describeOverflow(): string | undefined {
  const { scrollWidth = 0, clientWidth = 0 } = document.scrollingElement ?? {};
  if (scrollWidth <= clientWidth) return undefined;
  const outermost = (parent: Element): Element[] =>
    [...parent.children].flatMap((child) => {
      if (child.getBoundingClientRect().right + scrollX > clientWidth + 1) return child;
      return getComputedStyle(child).overflowX === "visible" ? outermost(child) : [];
    });
  const named = outermost(document.documentElement)
    .slice(0, 3)
    .map((element) => {
      const selector = element.id
        ? `#${element.id}`
        : [...element.classList]
            .slice(0, 2)
            .map((name) => `.${name}`)
            .join("");
      return `${element.localName}${selector} (${Math.round(element.getBoundingClientRect().width)} px wide)`;
    });
  const cause = named.length > 0 ? ` Past its right edge: ${named.join(", ")}.` : "";
  return `The page is ${scrollWidth} px wide, so it scrolls sideways.${cause}`;
}
