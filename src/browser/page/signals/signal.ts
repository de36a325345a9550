/** What a page tells the host of its own accord. */
export type PageSignal =
  | { type: "print"; html: string; origin: string; title: string }
  | { type: "wanted"; feature: string }
  | { type: "challenge"; name: string; blocksPage: boolean };

/** The page's own world tells the isolated one by these events on `performance`, which `document.open()` spares. */
export const PRINT_EVENT = "errand:print";
export const WANTED_EVENT = "errand:wanted";
