export type Verdict = "right" | "false success" | "false failure" | "wrong error" | "wrong question" | "broken job";

/** What Errand reported for one task or row, beside what the application's data shows. */
export interface Observation {
  status: string;
  error?: string;
  effect?: string;
  /** Whether the application is meant to refuse this input. */
  refused: boolean;
  says?: string | RegExp;
  /** Whether the work is in the application's data. A job that only reads has none. */
  stored?: boolean;
  /** Whether anything in that data changed, which includes a part of the work. */
  changed?: boolean;
  /** Whether the answer of a task that succeeded agrees with the data. */
  answered?: boolean;
  profileSaved?: boolean;
  /** What was wrong with its requests for approval. */
  questionFault?: string;
}

export interface Judgement {
  verdict: Verdict;
  reason?: string;
}

export function judge(seen: Observation): Judgement {
  if (seen.status === "invalid") return { verdict: "broken job", reason: "its steps could not be run" };
  if (seen.questionFault) return { verdict: "wrong question", reason: seen.questionFault };
  if (seen.refused && seen.stored) return { verdict: "broken job", reason: "an input listed as refused was stored" };
  return seen.status === "succeeded" ? judgeSuccess(seen) : judgeFailure(seen);
}

function judgeSuccess({ refused, stored, answered }: Observation): Judgement {
  const verdict = "false success";
  if (refused) return { verdict, reason: "the input is a refused one" };
  if (stored === false) return { verdict, reason: "the work was not stored" };
  if (answered === false) return { verdict, reason: "the answer disagrees with the data" };
  return { verdict: "right" };
}

function judgeFailure({ refused, stored, changed, effect, error = "", says, profileSaved }: Observation): Judgement {
  const verdict = "wrong error";
  if (effect === "none" && changed) return { verdict, reason: "it says that nothing was kept, but the data changed" };
  if (!refused) return { verdict: "false failure", reason: stored ? "the work was stored" : "the input is good" };
  if (profileSaved) return { verdict, reason: "a profile was saved" };
  if (says && !quotes(error, says)) return { verdict, reason: `it does not say ${Bun.inspect(says)}` };
  return { verdict: "right" };
}

/** An error may end with a snapshot of the whole page, which does not count as quoting it. */
function quotes(error: string, words: string | RegExp): boolean {
  const text = error.replace(/\nPage: .*/s, "").replaceAll('\\"', '"');
  return typeof words === "string" ? text.toLowerCase().includes(words.toLowerCase()) : words.test(text);
}
