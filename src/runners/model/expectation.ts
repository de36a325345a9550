import type { PageResult } from "../../core/page.ts";
import type { RunContext } from "../../core/tool.ts";

/** Letter case, quotes and spacing do not count. Padded, so that only whole words match. */
function wordsOf(text: string): string {
  return ` ${
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{S}]|[\p{L}\p{M}]+|-?\p{N}+(?:[.,]\p{N}+)*/gu)
      ?.join(" ") ?? ""
  } `;
}

/** The `expect` of a finish: a text that the same reply's actions must bring onto the page. */
export class Expectation {
  readonly #ctx: RunContext;
  readonly #text: string;
  readonly #words: string;
  #checkedVersion?: number;
  #wasThere = false;
  #cameAndWent = false;

  constructor(text: string, ctx: RunContext) {
    this.#ctx = ctx;
    this.#text = text;
    this.#words = wordsOf(text.replace(/\[e\d+\]/g, ""));
  }

  /** What a page shows before the reply acts on it proves nothing, so each page is looked at once. */
  async beforeAction(): Promise<void> {
    const version = this.#ctx.browser?.page?.version;
    if (version === this.#checkedVersion) return;
    this.#checkedVersion = version;
    // A page that cannot be read may have had it.
    this.#wasThere ||= (await this.#isShown()) ?? true;
  }

  afterAction(page: PageResult | undefined): void {
    for (const event of page?.events ?? []) {
      const message = event.type === "toast" ? event.text : event.type === "alert" ? event.message : "";
      this.#cameAndWent ||= wordsOf(message).includes(this.#words);
    }
  }

  /** Why it does not hold, if it does not. */
  async problem(): Promise<string | undefined> {
    const quoted = JSON.stringify(this.#text);
    if (!this.#words.trim()) return "expect has no words";
    if (this.#wasThere) return `${quoted} was on the page before, so it proves nothing`;
    return this.#cameAndWent || (await this.#isShown()) ? undefined : `${quoted} is not on the page`;
  }

  async #isShown(): Promise<boolean | undefined> {
    const text = await this.#ctx.browser?.visibleText();
    return text && wordsOf(this.#ctx.secrets.mask([...text.lines, ...text.states].join("\n"))).includes(this.#words);
  }
}
