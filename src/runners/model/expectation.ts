import { newText, type VisibleText } from "../../core/page.ts";
import type { RunContext } from "../../core/tool.ts";
import { raisesDoubt, wasAccepted } from "./acceptance.ts";

/** Scripts that put no spaces between words count by the character. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{So}\p{Sc}]|[\p{L}\p{M}]+|-?\p{N}+(?:[.,]\p{N}+)*/gu;
/** Such as `checkbox "Public" checked`. */
const STATE = /^\s*[a-z]+ ".*" \S/;

/** Letter case, punctuation and spacing do not count. Padded, so that only whole words match. */
function wordsOf(text: string): string {
  return ` ${text.normalize("NFKC").toLowerCase().match(WORD)?.join("  ") ?? ""} `;
}

const timesIn = (shown: string, words: string): number => shown.split(words).length - 1;

/** A page as it was before the reply acted on it. `words` is absent if it could not be read. */
interface Look {
  page: { url?: string; version?: number };
  text?: VisibleText;
  words?: string;
}

/** The `expect` of a finish: a text, or one of several, that the same reply's actions must bring onto the page. */
export class Expectation {
  readonly #guesses: { words: string; isState: boolean }[];
  readonly #looks: Look[] = [];

  constructor(
    private readonly text: string,
    private readonly ctx: RunContext,
  ) {
    this.#guesses = text
      .replace(/\[e\d+\]/g, "")
      .split(" OR ")
      .map((guess) => ({ words: wordsOf(guess), isState: STATE.test(guess) }))
      .filter(({ words }) => words.trim());
  }

  /** Looks at each page once, and again while it shows an expected state, which may be another record's. */
  async beforeAction(): Promise<void> {
    const last = this.#looks.at(-1);
    const showsState = this.#guesses.some(({ words, isState }) => isState && last?.words?.includes(words));
    if (!last || showsState || last.page.version !== this.ctx.browser?.page?.version)
      this.#looks.push(await this.#look());
  }

  /** Why the finish cannot stand, if it cannot. */
  async problem(): Promise<string | undefined> {
    const { ctx } = this;
    const results = ctx.counters.replyResults ?? [];
    const now = await this.#look();
    const events = results.flatMap((result) => result.events);
    const shown = wordsOf(newText(undefined, undefined, events).alerts.join("\n")) + (now.words ?? "");
    const found = this.#guesses.filter(({ words }) => shown.includes(words));
    if (found.some(({ words, isState }) => timesIn(shown, words) > this.#timesBefore(words, isState, now)))
      return undefined;

    const quoted = JSON.stringify(this.text);
    const wasThere = this.#guesses.every(({ words }) => this.#looks.some((look) => look.words?.includes(words)));
    const problem = wasThere ? `${quoted} was on the page before, so it proves nothing` : `${quoted} did not appear`;
    // A wrong guess at the wording is harmless, but one at a number may be in the answer too.
    const numbersFit = this.#guesses.some(({ words }) =>
      (words.match(/ -?\p{N}\S* /gu) ?? []).every((number) => shown.includes(number)),
    );
    const mayStand = numbersFit && this.#guesses.some(({ isState }) => !isState) && wasAccepted(results);
    if (!mayStand || !now.text) return problem;
    const before = this.#looks.at(-1)?.text;
    const states = [...new Set(now.text.states).difference(new Set(before?.states))];
    if (raisesDoubt({ ...newText(before, now.text, events), states })) return problem;
    ctx.warn(ctx.secrets.mask(`The model finished on the site's acceptance of its writes: its check ${problem}.`));
    return undefined;
  }

  /** How often the page may show these words and prove nothing by it. */
  #timesBefore(words: string, isState: boolean, now: Look): number {
    const counts = (isState ? this.#looks.slice(-1) : this.#looks).map((look) => {
      // A page that could not be read may have had them, and counts on two pages cannot be compared.
      const times = look.words === undefined ? Number.POSITIVE_INFINITY : timesIn(look.words, words);
      return times > 0 && look.page.url !== now.page.url ? Number.POSITIVE_INFINITY : times;
    });
    return Math.max(0, ...counts);
  }

  async #look(): Promise<Look> {
    const { browser, secrets } = this.ctx;
    const page = browser?.page;
    const text = await browser?.visibleText();
    const words = text ? wordsOf(secrets.mask([...text.lines, ...text.states].join("\n"))) : page ? undefined : "";
    return { page: page ?? {}, text, words };
  }
}
