import type { ChatReply } from "../chat/reply.ts";
import type { Encoder } from "../chat/route.ts";
import type { SseFrame } from "../http/sse.ts";
import { errorBody, nowSecs } from "./shared.ts";

/** `echoed` holds the fields of the request that a response repeats. */
export function responseEncoder(id: string, echoed: object): Encoder {
  const pending = {
    id: `resp_${id}`,
    object: "response",
    created_at: nowSecs(),
    status: "in_progress",
    error: null,
    incomplete_details: null,
    output: [],
    parallel_tool_calls: false,
    tool_choice: "none",
    tools: [],
    temperature: null,
    top_p: null,
    usage: null,
    ...echoed,
  };
  const place = { item_id: `msg_${id}`, output_index: 0, content_index: 0 };
  const part = (text: string): object => ({ type: "output_text", text, annotations: [], logprobs: [] });
  const item = (status: string, content: object[]): object => ({
    id: place.item_id,
    type: "message",
    role: "assistant",
    status,
    content,
  });
  const whole = ({ text, usage, errand }: ChatReply): object => ({
    ...pending,
    status: "completed",
    output: [item("completed", [part(text)])],
    usage: {
      input_tokens: usage.inputTokens,
      input_tokens_details: { cached_tokens: usage.cachedInputTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.inputTokens + usage.outputTokens,
    },
    errand,
  });
  let sequence = 0;
  const frame = (type: string, fields: object): SseFrame => ({
    event: type,
    data: { type, sequence_number: sequence++, ...fields },
  });
  return {
    whole,
    open: () => [
      frame("response.created", { response: pending }),
      frame("response.in_progress", { response: pending }),
    ],
    progress: () => [],
    finish: (reply) => [
      frame("response.output_item.added", { output_index: 0, item: item("in_progress", []) }),
      frame("response.content_part.added", { ...place, part: part("") }),
      frame("response.output_text.delta", { ...place, delta: reply.text, logprobs: [] }),
      frame("response.output_text.done", { ...place, text: reply.text, logprobs: [] }),
      frame("response.content_part.done", { ...place, part: part(reply.text) }),
      frame("response.output_item.done", { output_index: 0, item: item("completed", [part(reply.text)]) }),
      frame("response.completed", { response: whole(reply) }),
    ],
    fail(fault) {
      const { error } = errorBody(fault);
      const { code, message, param } = error;
      // The published event is flat; OpenAI's own servers nest it, and clients read one or the other.
      return [
        frame("error", { code, message, param, error }),
        frame("response.failed", { response: { ...pending, status: "failed", error: { code, message } } }),
      ];
    },
  };
}
