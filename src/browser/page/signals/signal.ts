/** What a page tells the host of its own accord. */
export type PageSignal =
  | { type: "print"; html: string; origin: string; title: string }
  | { type: "wanted"; feature: string }
  | { type: "challenge"; name: string; blocksPage: boolean };
