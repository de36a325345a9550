import { newText, type PageResult } from "../../core/page.ts";
import type { RunContext } from "../../core/tool.ts";

/** Scripts that put no spaces between words count by the character. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{So}\p{Sc}]|[\p{L}\p{M}]+|-?\p{N}+(?:[.,]\p{N}+)*/gu;

/** Letter case, punctuation and spacing do not count. Padded, so that only whole words match. */
function wordsOf(text: string): string {
  return ` ${text.normalize("NFKC").toLowerCase().match(WORD)?.join(" ") ?? ""} `;
}

/** The `expect` of a finish: a text, or one of several, that the same reply's actions must bring onto the page. */
export class Expectation {
  /** Those that no page has shown before it was acted on. */
  #candidates: string[];
  #checkedVersion?: number;
  /** What toasts and alerts have said. */
  #passing = "";

  constructor(
    private readonly text: string,
    private readonly ctx: RunContext,
  ) {
    this.#candidates = text
      .replace(/\[e\d+\]/g, "")
      .split(" OR ")
      .map(wordsOf)
      .filter((words) => words.trim());
  }

  /** What a page shows before the reply acts on it proves nothing, so each page is looked at once. */
  async beforeAction(): Promise<void> {
    const version = this.ctx.browser?.page?.version;
    if (version === this.#checkedVersion) return;
    this.#checkedVersion = version;
    const shown = await this.#shownWords();
    // A page that cannot be read may have had them.
    this.#candidates = this.#candidates.filter((words) => shown && !shown.includes(words));
  }

  afterAction(page: PageResult | undefined): void {
    this.#passing += wordsOf(newText(undefined, undefined, page?.events ?? []).alerts.join("\n"));
  }

  /** Why it does not hold, if it does not. */
  async problem(): Promise<string | undefined> {
    const quoted = JSON.stringify(this.text);
    if (this.#candidates.length === 0) return `${quoted} was on the page before, so it proves nothing`;
    const shown = this.#passing + (await this.#shownWords());
    return this.#candidates.some((words) => shown.includes(words)) ? undefined : `${quoted} did not appear`;
  }

  async #shownWords(): Promise<string> {
    const text = await this.ctx.browser?.visibleText();
    return text ? wordsOf(this.ctx.secrets.mask([...text.lines, ...text.states].join("\n"))) : "";
  }
}
