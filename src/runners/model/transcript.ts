import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import type { Turn } from "../../core/message.ts";
import { toPrompt } from "./messages.ts";
import type { CallResult, Image, InitialPrompt, Round } from "./round.ts";
import { abridge, summarize } from "./summary.ts";
import { clipAll, estimateTokens } from "./tokens.ts";

// In tokens. With the system prompt and the built-in tools, COMPACT_AT + ROUND keeps a request under 25,000.
const COMPACT_AT = 13_000;
const ROUND = 8000;
const HISTORY = 4000;
const ACTION_LOG = 2500;
const IMAGE = 1300;
const SHORT_TASK = 600;
const PER_CALL = 30;
const SMALLEST_SCALE = 1 / 16;

const COMPACTION_WARNING =
  "After your next reply the results above get dropped. In it, call note with the facts that you still need.";

/**
 * The conversation as the model is sent it. Between compactions it only grows at its end, which is what caches need.
 * Compaction restarts it from notes instead of editing old turns, because providers bind reasoning to all that came before.
 */
export class Transcript {
  #compacted: Round[] = [];
  #rounds: Round[] = [];
  #summary = "";
  #notesForFile?: string;
  #scale = 1;
  /** The model has been warned, and the next round compacts the earlier ones. */
  compactionIsDue = false;

  constructor(
    private readonly initial: InitialPrompt,
    private readonly canReadFiles: boolean,
  ) {}

  /** What the notes file must now hold, if that has changed. */
  takeNotesForFile(): string | undefined {
    const notes = this.#notesForFile;
    this.#notesForFile = undefined;
    return notes;
  }

  add(round: Round): void {
    this.#rounds.push(this.#fitted(round));
    if (this.compactionIsDue) this.#compact();
    this.compactionIsDue = this.#workTokens() > COMPACT_AT * this.#scale;
    if (this.compactionIsDue) this.notify(COMPACTION_WARNING);
  }

  notify(text: string): void {
    this.#rounds.at(-1)?.notices.push(text);
  }

  /** Says a short task again at the end, for a server that may be about to drop the start. */
  repeatTask(): void {
    const { task } = this.initial;
    const notice = `Your task, again: ${task}`;
    if (estimateTokens(task) <= SHORT_TASK && !this.#rounds.at(-1)?.notices.includes(notice)) this.notify(notice);
  }

  /** Lowers every limit, so that the conversation stays within this many tokens. */
  limitTo(tokens: number): void {
    const { system, task } = this.initial;
    const scale = Math.max(SMALLEST_SCALE, (tokens - estimateTokens(system + task)) / (COMPACT_AT + ROUND));
    this.#scale = Math.min(this.#scale, scale);
    this.#rounds = this.#rounds.map((round) => this.#fitted(round));
    if (this.tokens() > tokens) this.#compact();
  }

  /** Halves every limit, for a model with a small context. False once nothing more can be gained. */
  shrink(): boolean {
    const before = this.tokens();
    while (this.#scale > SMALLEST_SCALE && this.tokens() >= before) {
      this.#scale /= 2;
      this.#rounds = this.#rounds.map((round) => this.#fitted(round));
      this.#compact();
    }
    return this.tokens() < before;
  }

  hasImages(): boolean {
    return this.#imageHolders().some(({ images }) => images?.length);
  }

  dropImages(reason: string): void {
    if (!this.hasImages()) return;
    const newest = new Set<unknown>(this.#rounds.at(-1)?.results);
    const wereAnswered = this.#imageHolders().some((holder) => holder.images?.length && !newest.has(holder));
    for (const holder of this.#imageHolders()) holder.images = [];
    if (wereAnswered) this.dropReplies();
    this.notify(`An image is not shown, as ${reason}. Work from text.`);
  }

  /** Keeps every result and note without the model's own turns, whose signed reasoning holds only for an unchanged start. */
  dropReplies(): void {
    this.#rounds = this.#rounds.map(({ reply, note, results, notices }) => ({
      reply: [],
      note,
      results: results.map((result) => ({ ...result, call: undefined })),
      notices: note && reply.length > 0 ? [`Your note: ${note}`, ...notices] : notices,
    }));
  }

  tokens(): number {
    const { system, task, images } = this.initial;
    return estimateTokens(system + task) + images.length * IMAGE + this.#workTokens();
  }

  prompt(): LanguageModelV4Prompt {
    return toPrompt({ ...this.initial, history: this.#history() }, this.#summary, this.#rounds);
  }

  #imageHolders(): { images?: Image[] }[] {
    return [this.initial, ...this.#rounds.flatMap(({ results }) => results)];
  }

  #fitted(round: Round): Round {
    const images = round.results.flatMap((result) => result.images ?? []).length;
    const room = Math.max(ROUND / 4, ROUND - images * IMAGE) * this.#scale;
    const texts = clipAll(
      round.results.map(({ text }) => text),
      room,
    );
    return { ...round, results: round.results.map((result, at) => ({ ...result, text: texts[at] as string })) };
  }

  /** The model has not seen the last round's results yet, so they stay whole. */
  #compact(): void {
    const last = this.#rounds.pop();
    if (!last) return;
    const brief = (result: CallResult): CallResult => ({ ...result, text: abridge(result), images: [] });
    for (const round of this.#rounds) this.#compacted.push({ ...round, reply: [], results: round.results.map(brief) });
    if (last.note) this.#compacted.push({ ...last, reply: [], results: [] });
    const results = last.results.map((result) => ({ ...result, call: undefined }));
    this.#rounds = [{ ...last, reply: [], note: "", results }];
    const { text, notesForFile } = summarize(this.#compacted, ACTION_LOG * this.#scale, this.canReadFiles);
    this.#summary = text;
    this.#notesForFile = notesForFile;
  }

  /** The newest turns that fit. */
  #history(): Turn[] {
    let left = HISTORY * this.#scale;
    const turns: Turn[] = [];
    for (const turn of this.initial.history.toReversed()) {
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
    for (const { reply, results, notices } of this.#rounds) {
      const said = reply.map((part) => (part.type === "tool-call" ? JSON.stringify(part.input) : part.text));
      tokens += estimateTokens([...said, ...notices].join());
      for (const { text, images = [] } of results) tokens += PER_CALL + estimateTokens(text) + images.length * IMAGE;
    }
    return tokens;
  }
}
