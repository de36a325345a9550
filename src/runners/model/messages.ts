import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  LanguageModelV4ToolResultPart,
} from "@ai-sdk/provider";
import { untrusted } from "./prompt.ts";
import type { Image, Opening, Outcome, Round } from "./round.ts";

/** Anthropic caches only up to a mark. The other providers find a repeated prefix by themselves. */
const CACHE_HERE = { anthropic: { cacheControl: { type: "ephemeral" } } };

export function toPrompt(
  { system, history, task, images }: Opening,
  summary: string,
  rounds: readonly Round[],
): LanguageModelV4Prompt {
  const messages: LanguageModelV4Message[] = [{ role: "system", content: system, providerOptions: CACHE_HERE }];
  const say = (text: string, shown: Image[] = []): void => {
    const content = [...(text ? [{ type: "text" as const, text: text.toWellFormed() }] : []), ...shown.map(filePart)];
    const last = messages.at(-1);
    // Some local models' templates refuse two user messages in a row.
    if (last?.role === "user") last.content.push(...content);
    else if (content.length > 0) messages.push({ role: "user", content });
  };
  for (const turn of history) {
    say(turn.task);
    messages.push({ role: "assistant", content: [{ type: "text", text: turn.answer }] });
  }
  say(task, images);
  say(summary);
  for (const { reply, outcomes, remarks } of rounds) {
    if (reply.length > 0) messages.push({ role: "assistant", content: reply });
    const unasked = outcomes.flatMap((outcome) => (outcome.call ? [] : `${outcome.label}\n${marked(outcome)}`));
    const more = [...unasked, ...remarks].join("\n");
    const lastResult = outcomes.findLast(({ call }) => call);
    // More words join the last result, as some servers refuse a user message after one.
    const results = outcomes.flatMap((outcome) => resultPart(outcome, outcome === lastResult ? more : ""));
    if (lastResult) messages.push({ role: "tool", content: results });
    // Images go in a user message all the same: it is the one place where every provider takes them.
    say(
      lastResult ? "" : more,
      outcomes.flatMap(({ images = [] }) => images),
    );
  }
  (messages.at(-1) as LanguageModelV4Message).providerOptions = CACHE_HERE;
  return messages;
}

function marked({ text, trusted }: Outcome): string {
  return trusted ? text : untrusted(text);
}

function filePart({ mediaType, base64 }: Image): LanguageModelV4FilePart {
  return { type: "file", mediaType, data: { type: "data", data: base64 } };
}

function resultPart(outcome: Outcome, more: string): LanguageModelV4ToolResultPart[] {
  if (!outcome.call) return [];
  const output = {
    type: outcome.ok ? ("text" as const) : ("error-text" as const),
    value: `${marked(outcome)}\n${more}`.trimEnd().toWellFormed(),
  };
  return [{ type: "tool-result", toolCallId: outcome.call.id, toolName: outcome.call.name, output }];
}
