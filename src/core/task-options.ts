// The one schema of task options. An option that is added here is taken by the task API, A2A, MCP and `errand run`,
// is declared in their descriptions, and reaches runners and tools as `ctx.options`, in camel case.

import { type Static, Type } from "@sinclair/typebox";
import { WRITE_MODES } from "./approval.ts";
import { BrowserOptionsSchema } from "./browser-options.ts";
import { MODES } from "./policy.ts";
import { oneOf, optional } from "./schema.ts";
import { TRACE_LEVELS } from "./trace.ts";

const closed = { additionalProperties: false };

export const Labels = Type.Record(Type.String({ pattern: "^.{1,100}$" }), Type.String({ maxLength: 1000 }), {
  ...closed,
  maxProperties: 32,
});

const SentSecret = Type.Object(
  {
    value: Type.Optional(Type.String()),
    totp: optional(Type.String(), "A base32 key or otpauth:// link; {{secret:NAME:totp}} types its current code"),
    domains: Type.Array(Type.String(), { maxItems: 100, description: "Where it may be typed: host, *.host or origin" }),
    http_user: optional(Type.String(), "With value as its password, answers HTTP authentication"),
  },
  closed,
);

/** These hold for a direct tool call too. */
export const TURN_OPTIONS = {
  mode: optional(oneOf(MODES), "chat only reads pages, and browser also acts on them. No more than the server's own."),
  policy: optional(
    Type.Object(
      {
        allow_shell: Type.Optional(Type.Boolean()),
        allow_fs_write: Type.Optional(Type.Boolean()),
        allow_upload: Type.Optional(Type.Boolean()),
        domain_allowlist: optional(
          Type.Array(Type.String(), { maxItems: 1000 }),
          "The only hosts to reach; a name covers its subdomains",
        ),
      },
      closed,
    ),
    "Narrows the server's policy",
  ),
  writes: optional(
    oneOf(WRITE_MODES),
    "ask holds each write until you approve it. deny sends none: a dry run, whose receipt shows what would have been sent.",
  ),
  sites: optional(
    Type.Array(Type.String({ maxLength: 300 }), { maxItems: 100 }),
    "Hosts that the model may give the task's private data, beside those that the task names",
  ),
  profile: optional(Type.String(), "The saved login to start from"),
  secrets: optional(
    Type.Unsafe<Record<string, Static<typeof SentSecret>>>(
      Type.Object({}, { additionalProperties: SentSecret, maxProperties: 16 }),
    ),
    "Passwords by name, which the task's text names as {{secret:NAME}}. No model sees them. They last as long as the context.",
  ),
  browser: Type.Optional(BrowserOptionsSchema),
  wall_clock_secs: optional(Type.Number({ exclusiveMinimum: 0 }), "The longest that the task may run"),
  token_budget: optional(Type.Integer({ minimum: 1 }), "The most model tokens that it may use"),
  no_retry: optional(Type.Boolean(), "Never retry a failed attempt"),
};

/** These need a stored task, so a direct tool call refuses them. */
const STORED_TASK_OPTIONS = {
  flow: optional(
    Type.String(),
    "Run your flow of this name if it was made from the same task; else save this run as it",
  ),
  login: optional(
    Type.String({ pattern: "\\S", maxLength: 4000 }),
    "Plain steps, or a flow's name, that sign in: at the start, and again when the site has ended the session",
  ),
  concurrency: optional(Type.Integer({ minimum: 1 }), "With each: how many rows run at once; 1 unless given"),
  max_failures: optional(
    Type.Integer({ minimum: 1 }),
    "With each: stop after this many rows in a row did not succeed; 5 unless given",
  ),
  max_wait_secs: optional(
    Type.Number({ minimum: 0, maximum: 86_400 }),
    "With each: the longest that a row waits for a site that is busy or down; 600 unless given",
  ),
  idempotent: optional(Type.Boolean(), "Retry a failed attempt even after a side effect"),
  end_session: optional(Type.Boolean(), "End the context after this task"),
  save_profile_as: optional(Type.String(), "On success, save the login under this name, for later tasks' profile"),
  output_schema: optional(Type.Object({}), "A JSON Schema that the answer must fit"),
  trace: optional(oneOf(TRACE_LEVELS), "Keep the last page on failure, also a screenshot of each step, or neither"),
  labels: optional(Labels, "String pairs, returned with the task and searchable"),
};

export const TaskOptionsSchema = Type.Object({ ...TURN_OPTIONS, ...STORED_TASK_OPTIONS }, closed);

/** As requests spell them. */
export type WireOptions = Static<typeof TaskOptionsSchema>;

type CamelCase<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<CamelCase<Tail>>}` : Name;
export type CamelCased<T> = { [Name in keyof T as CamelCase<Name>]: T[Name] };

export function camelCase(name: string): string {
  return name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());
}

export function camelCased<T extends object>(fields: T): CamelCased<T> {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [camelCase(name), value])) as CamelCased<T>;
}
