export const MEMORY_MIB = 128;
/** Of the program's own work, from one tool call to the next. */
export const CPU_SECS = 5;
export const OUT_OF_CPU = `It computed for over ${CPU_SECS} s without calling a tool.`;
/** Ends the sandbox's process, with no core dump. */
export const OUT_OF_CPU_SIGNAL = "SIGVTALRM";

export interface Program {
  code: string;
  /** The program's global of that name. */
  input?: object;
}

export type ToSandbox =
  | ({ type: "run"; tools: string[] } & Program)
  /** A `CallReply` as JSON. */
  | { type: "reply"; json: string };

/** `page` marks a browser action's typed result. */
export type CallReply = { value: unknown; page?: boolean } | { error: string; kind: string };

export interface ProgramCall {
  type: "call";
  name: string;
  args: unknown;
  line?: number;
}

export type ProgramEnd =
  | { type: "returned"; value?: unknown; log?: string }
  /** `kind` is that of the tool's error, if one ended the program. */
  | { type: "threw"; message: string; kind?: string; line?: number; log?: string };

export type FromSandbox = ProgramCall | ProgramEnd;

/** The line of the program in one of its stack traces. */
export function lineIn(stack: unknown): number | undefined {
  return Number(/program:(\d+)/.exec(String(stack))?.[1]) || undefined;
}
