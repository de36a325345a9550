import { type Static, Type } from "@sinclair/typebox";
import type { Parameter, Template } from "./template.ts";

export const REPLAY_TOOL = "errand.replay";

const closed = { additionalProperties: false };

/** What a saved flow's file hands to the replay tool. */
export const FlowSchema = Type.Object(
  {
    /** The task that it came from, for a model that has to take over. */
    goal: Type.String(),
    steps: Type.Array(
      Type.Object(
        {
          tool: Type.String(),
          args: Type.Record(Type.String(), Type.Unknown()),
          /** Where the step must leave the page, and lines that it must bring onto it. `*` is anything, but no `/` in a URL. */
          expect: Type.Optional(
            Type.Object(
              {
                url: Type.Optional(Type.String()),
                title: Type.Optional(Type.String()),
                text: Type.Optional(Type.Array(Type.String())),
              },
              closed,
            ),
          ),
        },
        closed,
      ),
    ),
  },
  closed,
);

export type Flow = Static<typeof FlowSchema>;
export type FlowStep = Flow["steps"][number];

export interface Recording {
  goal: Template;
  parameters: Parameter[];
  steps: FlowStep[];
  /** Tools that the task called and a flow does not replay. */
  leftOut: string[];
}

/** The part of a URL that says which page it is: no query, and a fragment only where it is a route. */
export function pageOf(url: string): string {
  const [, page = "", route = ""] = /^([^?#]*)[^#]*(#!?\/[^?]*)?/.exec(url) ?? [];
  return page + route;
}
