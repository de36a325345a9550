import { ErrandError } from "../../core/error.ts";
import type { CallResult } from "./round.ts";

const MAX_REPEATS = 4;

/** Notices a model that goes round in circles: the same calls with the same results, and nothing new between. */
export class RepetitionDetector {
  readonly #seen = new Map<number | bigint, number>();
  #roundsWithNothingNew = 0;

  /** Gives a warning for the model when it starts to repeat itself, and throws when it goes on. */
  check(results: readonly CallResult[]): string | undefined {
    const key = Bun.hash(results.map(fingerprintOf).join());
    const times = (this.#seen.get(key) ?? 0) + 1;
    this.#seen.set(key, times);
    this.#roundsWithNothingNew = times === 1 ? 0 : this.#roundsWithNothingNew + 1;
    const stuckFor = Math.min(times, this.#roundsWithNothingNew + 1);
    if (stuckFor < MAX_REPEATS - 1) return undefined;
    if (stuckFor < MAX_REPEATS)
      return "You are repeating yourself with no effect. Try another way, or finish as failed.";
    const { label, text } = results[0] as CallResult;
    const result = text.split("\n", 1)[0]?.slice(0, 300);
    throw new ErrandError("failed", `The model repeated ${label} ${times} times with no effect (${result}).`);
  }
}

/** A page that is loaded again has new refs, and a screenshot that is taken again a new name. Neither is news. */
function fingerprintOf({ label, text, images }: CallResult): string {
  return label + (images?.map(({ base64 }) => base64).join() || text.replace(/\[e\d+\]/g, ""));
}
