// A flow: a job's steps as data, with `{{Name}}` where a value goes, and what each step must be seen to do.
import { type Static, Type } from "@sinclair/typebox";
import { invalid } from "./error.ts";
import { optional } from "./schema.ts";
import type { Caller } from "./task.ts";
import { namesIn } from "./template.ts";

/** Asks the caller `question`. The flow goes on if the reply is `answer`, or keeps it as the value named `as`. */
export const ASK_STEP = "ask";
/** Leaves the rest to the model. With `learn`, what the model does then takes this step's place. */
export const MODEL_STEP = "model";

const closed = { additionalProperties: false };
const texts = Type.Array(Type.String());

const ExpectedWrite = Type.Object(
  {
    method: Type.String(),
    url: Type.String(),
    status: Type.Optional(Type.Integer()),
    carries: optional(texts, "The parameters whose values it must send"),
  },
  closed,
);
export type ExpectedWrite = Static<typeof ExpectedWrite>;

const Expectations = Type.Object(
  {
    url: optional(Type.String(), "Where the step must lead. * is any text within a segment."),
    title: Type.Optional(Type.String()),
    writes: optional(Type.Array(ExpectedWrite), "What it must send. A flow that lists any may send nothing else."),
    text: optional(texts, "Lines that it must bring onto the page. * is any text."),
    seen: optional(texts, "Lines that it brought once. One that comes again moves to text."),
  },
  closed,
);

const FlowStep = Type.Object(
  {
    tool: Type.String({ description: "A browser tool, errand.run, ask or model" }),
    args: Type.Record(Type.String(), Type.Unknown()),
    signs_in: optional(Type.Boolean(), "It ends a sign-in, which is skipped while that user is signed in"),
    expect: Type.Optional(Expectations),
  },
  closed,
);
export type FlowStep = Static<typeof FlowStep>;

export const FlowSchema = Type.Object(
  {
    task: Type.String({ description: "The job in words, for a model that has to take over" }),
    description: Type.Optional(Type.String({ maxLength: 1000 })),
    steps: Type.Array(FlowStep, { maxItems: 1000 }),
  },
  closed,
);
export type Flow = Static<typeof FlowSchema>;

export const StoredFlow = Type.Object(
  {
    name: Type.String(),
    version: Type.Integer(),
    saved_at: Type.String(),
    parameters: Type.Array(Type.String(), { description: "The names that its task and steps use" }),
    ...FlowSchema.properties,
  },
  closed,
);
export type StoredFlow = Static<typeof StoredFlow>;

/** Each caller's flows. */
export interface FlowStore {
  list(caller: Caller): Promise<StoredFlow[]>;
  get(caller: Caller, name: string, version?: number): Promise<StoredFlow | undefined>;
  /** Stores the name's next version. */
  save(caller: Caller, name: string, flow: Flow): Promise<StoredFlow>;
  /** Changes a flow, unless it has been edited or deleted since it was read. A `minor` change keeps its version. */
  replace(caller: Caller, old: StoredFlow, flow: Flow, minor?: boolean): Promise<StoredFlow | undefined>;
  delete(caller: Caller, name: string): Promise<boolean>;
}

/** The text of the steps' arguments, in which placeholders stand. */
export function argumentText(steps: readonly FlowStep[]): string {
  return steps.flatMap(({ args }) => Object.values(args).flat().map(String)).join("\n");
}

export function parametersOf({ task, steps }: Flow): string[] {
  const answers = steps.flatMap(({ tool, args }) => (tool === ASK_STEP ? args.as : []));
  return namesIn(`${task}\n${argumentText(steps)}`).filter((name) => !answers.includes(name));
}

export function checkFlowName(name: string, field?: string): string {
  const isTaken = /^(browser|errand|files|shell)[._]|^(ask|note|finish|run_browser_task|add_files)$/i.test(name);
  if (/^[a-z][\w-]*(\.[a-z][\w-]*)*$/i.test(name) && name.length <= 59 && !isTaken) return name;
  const advice = "Use a name of your own, such as shop.order.";
  throw invalid(`${JSON.stringify(name.slice(0, 100))} cannot name a flow. ${advice}`, field);
}
