import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import type { Turn } from "../../core/message.ts";
import { toPrompt } from "./messages.ts";
import type { Image, Opening, Outcome, Round } from "./round.ts";
import { gist, summarize } from "./summary.ts";
import { clipAll, estimateTokens } from "./tokens.ts";

// In tokens. With the system prompt and the built-in tools, FOLD_AT + ROUND keeps a request under 25,000.
const FOLD_AT = 13_000;
const ROUND = 8000;
const HISTORY = 4000;
const ACTION_LOG = 2500;
const IMAGE = 1300;
const PER_CALL = 30;
const SMALLEST_SCALE = 1 / 16;

const FOLD_WARNING =
  "After your next reply the results above get dropped. Write down in it the facts that you still need.";

/**
 * The conversation as the model is sent it. Between folds it only grows at its end, which is what caches need.
 * A fold restarts it from notes instead of editing old turns, because providers bind reasoning to all that came before.
 */
export class Transcript {
  readonly #opening: Opening;
  #folded: Round[] = [];
  #rounds: Round[] = [];
  #summary = "";
  #scale = 1;
  /** The model has been warned, and the next round folds the earlier ones. */
  foldIsDue = false;

  constructor(opening: Opening) {
    this.#opening = opening;
  }

  add(round: Round): void {
    this.#rounds.push(this.#fitted(round));
    if (this.foldIsDue) this.#fold();
    this.foldIsDue = this.#workTokens() > FOLD_AT * this.#scale;
    if (this.foldIsDue) this.remark(FOLD_WARNING);
  }

  remark(text: string): void {
    this.#rounds.at(-1)?.remarks.push(text);
  }

  /** Halves every limit, for a model with a small context. False once nothing more can be gained. */
  shrink(): boolean {
    const before = this.tokens();
    while (this.#scale > SMALLEST_SCALE && this.tokens() >= before) {
      this.#scale /= 2;
      this.#rounds = this.#rounds.map((round) => this.#fitted(round));
      this.#fold();
    }
    return this.tokens() < before;
  }

  hasImages(): boolean {
    return this.#imageHolders().some(({ images }) => images?.length);
  }

  dropImages(reason: string): void {
    if (!this.hasImages()) return;
    for (const holder of this.#imageHolders()) holder.images = [];
    this.remark(`An image is not shown, as ${reason}. Work from text.`);
  }

  tokens(): number {
    const { system, task, images } = this.#opening;
    return estimateTokens(system + task) + images.length * IMAGE + this.#workTokens();
  }

  prompt(): LanguageModelV4Prompt {
    return toPrompt({ ...this.#opening, history: this.#history() }, this.#summary, this.#rounds);
  }

  #imageHolders(): { images?: Image[] }[] {
    return [this.#opening, ...this.#rounds.flatMap(({ outcomes }) => outcomes)];
  }

  #fitted(round: Round): Round {
    const images = round.outcomes.flatMap((outcome) => outcome.images ?? []).length;
    const room = Math.max(ROUND / 4, ROUND - images * IMAGE) * this.#scale;
    const texts = clipAll(
      round.outcomes.map(({ text }) => text),
      room,
    );
    return { ...round, outcomes: round.outcomes.map((outcome, at) => ({ ...outcome, text: texts[at] as string })) };
  }

  /** The model has not seen the last round's results yet, so they stay whole. */
  #fold(): void {
    const last = this.#rounds.pop();
    if (!last) return;
    const brief = (outcome: Outcome): Outcome => ({ ...outcome, text: gist(outcome), images: [] });
    for (const round of this.#rounds) this.#folded.push({ ...round, reply: [], outcomes: round.outcomes.map(brief) });
    if (last.note) this.#folded.push({ ...last, reply: [], outcomes: [] });
    const outcomes = last.outcomes.map((outcome) => ({ ...outcome, call: undefined }));
    this.#rounds = [{ ...last, reply: [], note: "", outcomes }];
    this.#summary = summarize(this.#folded, ACTION_LOG * this.#scale);
  }

  /** The newest turns that fit. */
  #history(): Turn[] {
    let left = HISTORY * this.#scale;
    const turns: Turn[] = [];
    for (const turn of this.#opening.history.toReversed()) {
      if (left <= 100) break;
      const [task, answer] = clipAll([turn.task, turn.answer], left).map((text) => text.trim() || "(empty)");
      turns.unshift({ task, answer } as Turn);
      left -= estimateTokens(`${task} ${answer}`);
    }
    return turns;
  }

  #workTokens(): number {
    let tokens = estimateTokens(
      this.#summary +
        this.#history()
          .map(({ task, answer }) => task + answer)
          .join(),
    );
    for (const { reply, outcomes, remarks } of this.#rounds) {
      const said = reply.map((part) => (part.type === "tool-call" ? JSON.stringify(part.input) : part.text));
      tokens += estimateTokens([...said, ...remarks].join());
      for (const { text, images = [] } of outcomes) tokens += PER_CALL + estimateTokens(text) + images.length * IMAGE;
    }
    return tokens;
  }
}
