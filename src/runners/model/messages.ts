import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  LanguageModelV4ToolResultPart,
} from "@ai-sdk/provider";
import { untrusted } from "./prompt.ts";
import type { CallResult, Image, InitialPrompt, Round } from "./round.ts";

export function toPrompt(
  { system, history, task, images }: InitialPrompt,
  summary: string,
  rounds: readonly Round[],
): LanguageModelV4Prompt {
  const messages: LanguageModelV4Message[] = [{ role: "system", content: system }];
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
  for (const { reply, results, notices } of rounds) {
    if (reply.length > 0) messages.push({ role: "assistant", content: reply });
    const unasked = results.flatMap((result) => (result.call ? [] : `${result.label}\n${marked(result)}`));
    const more = [...unasked, ...notices].join("\n");
    const lastResult = results.findLast(({ call }) => call);
    // More words join the last result, as some servers refuse a user message after one.
    const parts = results.flatMap((result) => resultPart(result, result === lastResult ? more : ""));
    if (lastResult) messages.push({ role: "tool", content: parts });
    // Images go in a user message all the same: it is the one place where every provider takes them.
    say(
      lastResult ? "" : more,
      results.flatMap(({ images = [] }) => images),
    );
  }
  return messages;
}

function marked({ text, trusted }: CallResult): string {
  return trusted ? text : untrusted(text);
}

function filePart({ mediaType, base64 }: Image): LanguageModelV4FilePart {
  return { type: "file", mediaType, data: { type: "data", data: base64 } };
}

function resultPart(result: CallResult, more: string): LanguageModelV4ToolResultPart[] {
  if (!result.call) return [];
  const output = {
    type: result.ok ? ("text" as const) : ("error-text" as const),
    value: `${marked(result)}\n${more}`.trimEnd().toWellFormed(),
  };
  return [{ type: "tool-result", toolCallId: result.call.id, toolName: result.call.name, output }];
}
