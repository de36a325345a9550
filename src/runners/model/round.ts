import type { Turn } from "../../core/message.ts";
import type { PageResult } from "../../core/page.ts";
import type { ReplyPart } from "./provider/stream.ts";

export interface Image {
  mediaType: string;
  base64: string;
}

/** What came of one call. */
export interface CallResult {
  /** Absent for what Errand did unasked, such as opening the task's page. */
  call?: { id: string; name: string };
  /** The call, in short. */
  label: string;
  text: string;
  ok: boolean;
  page?: PageResult;
  /** The words are Errand's or the caller's, not a page's or a tool's. */
  trusted?: boolean;
  images?: Image[];
}

/** One reply of the model, and what came of it. */
export interface Round {
  reply: ReplyPart[];
  /** What the model said beside its calls. */
  note: string;
  results: CallResult[];
  /** Errand's own words to the model. */
  notices: string[];
}

export interface InitialPrompt {
  system: string;
  history: readonly Turn[];
  task: string;
  images: Image[];
}
