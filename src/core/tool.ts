import type { BrowserSession } from "./browser.ts";
import type { ModelCall, Step, StepDetail } from "./event.ts";
import type { Logger } from "./log.ts";
import type { Artifact, FilePart, Message, Turn, WirePart } from "./message.ts";
import type { ResolvedOptions } from "./options.ts";
import type { PageResult } from "./page.ts";
import type { Capability, Policy } from "./policy.ts";
import type { JsonSchema } from "./schema.ts";
import type { Secrets } from "./secrets.ts";
import type { ContextRef } from "./task.ts";
import type { Span } from "./telemetry.ts";
import type { FileContent, Workspace } from "./workspace.ts";

/** Who is calling a tool. Plain steps, host runners and the operator's tools count as scripts. */
export type Actor = "model" | "script" | "caller";

/** In a context's memory, once its model has been given a tool's result, which somebody else may have written. */
export const HAS_READ = "has-read";

export interface ToolInfo {
  /** Dotted, such as `myapp.greet`. */
  name: string;
  description: string;
  input?: JsonSchema;
  /** The media type of the bytes or text that it returns. */
  mediaType?: string;
  /** It changes nothing outside the browser, so an attempt that called it may be retried. */
  readOnly?: boolean;
  /** Still callable, and left off the card. */
  deprecated?: boolean;
  tags?: string[];
  examples?: string[];
}

// biome-ignore lint/suspicious/noExplicitAny: arguments are checked against `input` at run time, and a host may leave them untyped
export interface Tool<Args = any> extends ToolInfo {
  handler(args: Args, ctx: TaskContext): unknown;
}

/** What runners need to know of a browser tool. */
export interface ToolTraits {
  /** It is meant to change the page, so the calls after it were planned for the new one. */
  navigates?: boolean;
  /** It does not rest on what the page showed before. */
  anyPage?: boolean;
  /** Its result shows the page, unless the call is quiet. */
  returnsSnapshot?: boolean;
  /** A saved flow repeats it. */
  replayable?: boolean;
  /** What it returns is the answer of plain steps and flows. */
  reports?: boolean;
  /** The argument that holds what is typed or chosen. */
  typedArg?: string;
  /** Like those that type, it only prepares what a later click or key sends. */
  edits?: boolean;
}

// biome-ignore lint/suspicious/noExplicitAny: as for Tool
export interface RegisteredTool<Args = any> extends ToolInfo {
  source: "builtin" | "operator" | "remote" | "flow";
  needs?: Capability;
  /** Everyone, unless given. */
  actors?: readonly Actor[];
  /** The setting that would offer it to the other actors, for a refusal's message. */
  openedBy?: string;
  /** A tool with traits returns a PageResult. */
  traits?: ToolTraits;
  handler(args: Args, ctx: ToolContext): unknown;
}

export interface ToolResult {
  /** What the handler returned, with secrets masked. */
  value: unknown;
  /** A browser tool's result, of which `value` is the text or the data. Also masked. */
  page?: PageResult;
  traits?: ToolTraits;
  /** False if the page's events hold a failure, which the caller is to read. */
  ok: boolean;
  mediaType?: string;
  /** The files that the call added to the workspace. */
  files: FilePart[];
}

export interface PublishedArtifact extends Partial<Omit<Artifact, "parts">> {
  parts: WirePart[];
  /** Adds the parts to the artifact with this id. */
  append?: boolean;
  /** False while more chunks follow. */
  lastChunk?: boolean;
}

/** The `ctx` that scripts, the operator's tools and a host's runner are given. */
export interface TaskContext extends ContextRef {
  /** Absent in a direct tool call. */
  readonly taskId?: string;
  /** The request. Its files are in the workspace by now. */
  readonly message: Message;
  /** The context's earlier turns, oldest first. */
  readonly history: readonly Turn[];
  /** Aborts on cancel and at the wall clock. */
  readonly signal: AbortSignal;
  /** The context's pages were closed since its last turn, and are loaded afresh when next used. */
  readonly pagesReloaded: boolean;
  readonly outputSchema?: JsonSchema;
  /** The folder whose files come back as artifacts. */
  readonly workspaceDir: string;
  // biome-ignore lint/suspicious/noExplicitAny: a tool's result has whatever shape the tool gives it
  call(name: string, args?: unknown): Promise<any>;
  progress(text: string): void;
  emit(text: string): void;
  /** Waits in `input-required`, or with `auth` in `auth-required`, and gives the caller's answer. */
  ask(question: string, options?: { auth?: boolean }): Promise<string>;
  /** Gives the name that the file was saved under. */
  saveFile(name: string, content: FileContent, mediaType?: string): Promise<string>;
  publish(artifact: PublishedArtifact): void;
  /** Ends the task as `rejected`. */
  reject(reason: string): never;
  /** Declares that what follows must not be repeated, so that a failure is not retried. */
  sideEffect(): Promise<void>;
}

export interface CallOptions {
  actor: Actor;
  /** A browser action leaves out its snapshot. In a model's batch it says briefly what changed. */
  quiet?: "brief" | "always";
  inProgram?: true;
  /** Nobody reads the result, so an action waits longer, and its failure throws. By default, true for scripts. */
  unattended?: boolean;
  /** Goes into the call's step. */
  detail?: StepDetail;
}

/** Runs around a tool call. */
export interface CallHook {
  /** What it throws refuses the call. */
  before?(tool: RegisteredTool): unknown;
  /** May add to the step, which is stored next. */
  after?(step: Step, number: number | undefined, page: PageResult | undefined): unknown;
}

/** What the model has spent in one turn, its programs included. */
export interface Counters {
  replies: number;
  actions: number;
  tokens: number;
  /** The number of replies at which it was first given a tool's result. */
  firstReadAt?: number;
  /** Failed actions that a program caught. */
  caughtFailures: number;
  /** The browser calls of the reply that is being run, in order. */
  replyResults?: Pick<PageResult, "writes" | "events">[];
}

/** What Errand's own runners and tools see beyond that. */
export interface RunContext extends TaskContext {
  readonly options: ResolvedOptions;
  /** Short for `options.policy`. */
  readonly policy: Policy;
  readonly log: Logger;
  readonly counters: Counters;
  /** Of the task, or of the tool call under way. Absent unless OpenTelemetry is on. */
  readonly span?: Span;
  readonly workspace: Workspace;
  readonly secrets: Secrets;
  /** Absent in `tools` mode. */
  readonly browser?: BrowserSession;
  /** Lasts as long as the context. */
  readonly memory: Map<string, unknown>;
  /** The tools that this actor may call under this task's policy. */
  tools(actor: Actor): Promise<RegisteredTool[]>;
  /** The one tool call. A failure throws an ErrandError. */
  invoke(name: string, args: unknown, options: CallOptions): Promise<ToolResult>;
  /** The same, with the hook around each call that is made through it, a program's calls included. */
  withHook(hook: CallHook): RunContext;
  recordModelCall(call: ModelCall): void;
  /** Tells the caller of something that did not fail the task. */
  warn(text: string): void;
  /** With `observed`, what follows is an action on a page, whose writes will be in the receipt. */
  sideEffect(kind?: { observed: true }): Promise<void>;
  /** What is left of the wall clock. */
  timeLeftMs(): number;
}

export interface ToolContext extends RunContext, CallOptions {
  /** The number of this call's step, where steps are kept. */
  readonly step?: number;
  /** Adds to this call's step. */
  note(detail: StepDetail): void;
}

/** What it returns is the answer: text for a string, a data part otherwise. What it throws fails the task. */
export type Runner<Context = RunContext> = (task: string, ctx: Context) => unknown;

/** What, of a model's work, rested on its own reading of a page, and so would not hold for other values. */
export const BASES = ["nothing", "answer", "actions"] as const;
export type Basis = (typeof BASES)[number];

/** The model as a runner. Given `onBasis`, it is asked for that when it finishes. */
export type Learner = (task: string, ctx: RunContext, onBasis?: (basis: Basis) => void) => unknown;

/** Tools that may change while the server runs, such as a remote's or a host's. */
export interface ToolSource {
  list(): readonly RegisteredTool[];
  /** Settles once `list` is worth reading. Never rejects. */
  ready?: Promise<void>;
}
