import { Type } from "@sinclair/typebox";
import { oneOf } from "../../core/schema.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import { back, open, scroll, wait } from "../tab/actions/move.ts";
import { capture, captureFor, type SnapshotLine } from "../tab/snapshot/capture.ts";
import { controlsOn } from "../tab/snapshot/controls.ts";
import { findLines } from "../tab/snapshot/find.ts";
import { defaultSnapshot, findSnapshot, fullSnapshot, partSnapshot } from "../tab/snapshot/format.ts";
import { isPath, urlOf } from "../tab/tab.ts";
import { resolve } from "../tab/target.ts";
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
    description: "Open a URL.",
    args: { url: Type.String() },
    async handler({ url }, ctx) {
      const address = urlOf(url, isPath(url) ? (await sessionOf(ctx).currentTab()).url : undefined);
      await sessionOf(ctx).leavePage(address);
      return await perform(ctx, (action) => open(action, address), { navigates: true });
    },
  }),
  browserTool("snapshot", {
    ...browses,
    traits: { returnsSnapshot: true, anyPage: true },
    description: "Show the page, a region (target), or the lines with a text or /regex/ (find).",
    args: {
      target: Type.Optional(Type.String()),
      find: Type.Optional(Type.String()),
      page: Type.Optional(Type.Integer({ minimum: 1 })),
      full: Type.Optional(Type.Boolean()),
    },
    handler: ({ target, find, page: part, full }, ctx) =>
      withTab(ctx, async (tab) => {
        let lines: SnapshotLine[] = [];
        const snapshot = async (): Promise<string> => {
          const { secrets, signal } = ctx;
          const region = target?.trim() ? (await resolve({ tab, secrets, signal }, target, "region")).frame : undefined;
          if (find?.trim()) {
            const page = await captureFor(find, tab, secrets.mask, region);
            const found = await findLines(page, find, signal);
            lines = found.flatMap((at) => page.lines[at] ?? []);
            return findSnapshot(page, find, found);
          }
          // After a look at a part, the next action's changes still count from the last snapshot.
          const page = await (part || region
            ? capture(tab, secrets.mask, { region, links: region !== undefined })
            : takeSnapshot(tab, ctx));
          lines = page.lines;
          if (full && ctx.actor !== "model") return fullSnapshot(page);
          return full || part ? partSnapshot(page, part ?? 1, full ? MODEL_PARTS : 1) : defaultSnapshot(page);
        };
        const shown = await snapshot().catch(unlessDialog);
        // A program gets the controls as data, and all of them, however little of the text fits.
        const controls = ctx.unattended && (tab.dialog ? [] : await controlsOn(tab, lines));
        return pageResult(ctx, { summary: "", snapshot: shown, ...(controls && { controls }) });
      }),
  }),
  browserTool("scroll", {
    ...browses,
    traits: { ...ACTS, anyPage: true },
    description: "Scroll the page or a pane, or to a target.",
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
    handler: (_, ctx) => perform(ctx, back, { leaves: true }),
  }),
  browserTool("wait", {
    ...browses,
    description: "Wait for a slow job's text.",
    args: {
      text,
      gone: Type.Optional(Type.Boolean()),
      seconds: Type.Optional(Type.Number({ minimum: 0, maximum: 300 })),
    },
    handler: ({ text, gone = false, seconds = WAIT_SECS }, ctx) =>
      perform(ctx, async (action) => {
        await wait(action, text, gone, seconds);
        action.tab.owner.ledger.confirm();
      }),
  }),
];
