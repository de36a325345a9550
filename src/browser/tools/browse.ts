import { Type } from "@sinclair/typebox";
import { oneOf } from "../../core/schema.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { back, open, scroll, wait } from "../tab/actions/move.ts";
import { capture, captureFor } from "../tab/snapshot/capture.ts";
import { defaultSnapshot, findSnapshot, fullSnapshot, partSnapshot } from "../tab/snapshot/format.ts";
import { ACTS, browserTool, NAVIGATES } from "./define.ts";
import { perform, withTab } from "./perform.ts";
import { pageResult, takeSnapshot, unlessDialog } from "./report.ts";

/** A model's `full` snapshot ends after this many parts, since a huge page would fill its context. */
const MODEL_PARTS = 8;
const WAIT_SECS = 10;

const browses = { needs: "browse", readOnly: true, traits: NAVIGATES } as const;
const text = Type.String({ minLength: 1 });

/** The tools that move about and look, and send no input. */
export const browseTools: RegisteredTool[] = [
  browserTool("open", {
    ...browses,
    description: "Open a URL and show the page.",
    args: { url: Type.String() },
    handler: ({ url }, ctx) => perform(ctx, (action) => open(action, url), { navigates: true }),
  }),
  browserTool("snapshot", {
    ...browses,
    traits: { returnsSnapshot: true, anyPage: true },
    description: "Show the page. For a long one: find lines with a text, get a numbered page, or the full page.",
    args: {
      find: Type.Optional(Type.String()),
      page: Type.Optional(Type.Integer({ minimum: 1 })),
      full: Type.Optional(Type.Boolean()),
    },
    handler: ({ find, page: part, full }, ctx) =>
      withTab(ctx, async (tab) => {
        const snapshot = async (): Promise<string> => {
          // After a look at a part, the next action's changes still count from the last snapshot.
          if (find?.trim()) return findSnapshot(await captureFor(find, tab, ctx.secrets.mask), find);
          const page = await (part ? capture(tab, ctx.secrets.mask) : takeSnapshot(tab, ctx));
          if (full && ctx.actor !== "model") return fullSnapshot(page);
          return full || part ? partSnapshot(page, part ?? 1, full ? MODEL_PARTS : 1) : defaultSnapshot(page);
        };
        return pageResult(ctx, { summary: "", snapshot: await snapshot().catch(unlessDialog) });
      }),
  }),
  browserTool("scroll", {
    ...browses,
    traits: ACTS,
    description: "Scroll the page or a target's pane by a screen. A target alone is scrolled into view.",
    args: {
      direction: Type.Optional(oneOf(["down", "up", "left", "right", "top", "bottom"])),
      target: Type.Optional(Type.String()),
    },
    handler: ({ target, direction }, ctx) => perform(ctx, (action) => scroll(action, target || undefined, direction)),
  }),
  browserTool("back", {
    ...browses,
    description: "Go back.",
    args: {},
    handler: (_, ctx) => perform(ctx, back),
  }),
  browserTool("wait", {
    ...browses,
    description: "Wait for a text to appear, or be gone. Only for slow jobs: actions already wait.",
    args: {
      text,
      gone: Type.Optional(Type.Boolean()),
      seconds: Type.Optional(Type.Number({ minimum: 0, maximum: 300 })),
    },
    handler: ({ text, gone = false, seconds = WAIT_SECS }, ctx) =>
      perform(ctx, (action) => wait(action, text, gone, seconds)),
  }),
];
