import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { ON_ANOTHER_MACHINE } from "../host/attach.ts";
import { sessionOf } from "../host/session-of.ts";
import { check } from "../tab/actions/check.ts";
import { answerDialog } from "../tab/actions/dialog.ts";
import { fill } from "../tab/actions/fill.ts";
import { press } from "../tab/actions/keys.ts";
import { click, clickAt, drag, hover } from "../tab/actions/pointer.ts";
import { select } from "../tab/actions/select.ts";
import { typeText } from "../tab/actions/type.ts";
import { upload } from "../tab/actions/upload.ts";
import { ACTS, browserTool, NAVIGATES } from "./define.ts";
import { perform } from "./perform.ts";
import { pageResult } from "./report.ts";

const acts = { needs: "act", traits: ACTS } as const;
const target = Type.String();
const targeted = { targeted: true };
const flag = Type.Optional(Type.Boolean());
const oneOrMore = Type.Union([Type.String(), Type.Array(Type.String())]);

/** The tools that send input. */
export const actTools: RegisteredTool[] = [
  browserTool("click", {
    ...acts,
    description:
      'Click. Any target is a ref (e12), a whole name, such as button "Edit" in "a whole cell", or css=SELECTOR.',
    args: { target, double: flag, right: flag, modifiers: Type.Optional(Type.Array(Type.String())) },
    handler: ({ target, double, right, modifiers }, ctx) =>
      perform(
        ctx,
        (action) => click(action, target, { button: right ? "right" : "left", count: double ? 2 : 1, modifiers }),
        targeted,
      ),
  }),
  browserTool("click_at", {
    ...acts,
    description: "Click a point of a screenshot.",
    args: { x: Type.Number(), y: Type.Number() },
    handler: ({ x, y }, ctx) => perform(ctx, (action) => clickAt(action, { x, y })),
  }),
  browserTool("fill", {
    ...acts,
    traits: { ...ACTS, typedArg: "value" },
    description: "Set a field, editor or slider.",
    args: { target, value: Type.String() },
    handler: ({ target, value }, ctx) => perform(ctx, (action) => fill(action, target, value), targeted),
  }),
  browserTool("type", {
    ...acts,
    traits: { ...ACTS, typedArg: "text" },
    description: "Type at the focus.",
    args: { text: Type.String() },
    handler: ({ text }, ctx) => perform(ctx, (action) => typeText(action, text)),
  }),
  browserTool("select", {
    ...acts,
    traits: { ...ACTS, typedArg: "value" },
    description: "Choose by text in any list or search box.",
    args: { target, value: oneOrMore },
    handler: ({ target, value }, ctx) => perform(ctx, (action) => select(action, target, value), targeted),
  }),
  browserTool("check", {
    ...acts,
    traits: { ...ACTS, edits: true },
    description: "Set a checkbox, radio or switch.",
    args: { target, checked: flag },
    handler: ({ target, checked = true }, ctx) => perform(ctx, (action) => check(action, target, checked), targeted),
  }),
  browserTool("press", {
    ...acts,
    description: "Press Enter, Control+a, etc.",
    args: { key: Type.String(), target: Type.Optional(target) },
    handler: ({ key, target }, ctx) => perform(ctx, (action) => press(action, key, target || undefined)),
  }),
  browserTool("hover", {
    ...acts,
    traits: { ...ACTS, edits: true },
    description: "Hover.",
    args: { target },
    handler: ({ target }, ctx) => perform(ctx, (action) => hover(action, target), targeted),
  }),
  browserTool("drag", {
    ...acts,
    description: "Drag and drop.",
    args: { target, to: target },
    handler: ({ target, to }, ctx) => perform(ctx, (action) => drag(action, target, to)),
  }),
  browserTool("dialog", {
    ...acts,
    traits: { ...NAVIGATES, typedArg: "text" },
    description: "Answer a native dialog.",
    args: { accept: Type.Boolean(), text: Type.Optional(Type.String()) },
    handler: ({ accept, text }, ctx) =>
      perform(ctx, (action) => answerDialog(action, accept, text), { navigates: true }),
  }),
  browserTool("ask_first", {
    needs: "act",
    // The model reaches it through `ask`, which costs its prompt less.
    actors: ["script", "caller"],
    readOnly: true,
    traits: { replayable: true, anyPage: true },
    description: "Have the caller approve the next write.",
    args: {},
    async handler(_, ctx) {
      await sessionOf(ctx).askFirst();
      return pageResult(ctx, { summary: "The next write waits for the caller's approval." });
    },
  }),
  browserTool("upload", {
    needs: "upload",
    traits: ACTS,
    description: "Upload files by name.",
    args: { target, files: oneOrMore },
    async handler({ target, files }, ctx) {
      // It would look for these paths on its own machine.
      if ((await sessionOf(ctx).pages()).isRemote)
        throw new ErrandError("unsupported", `Nothing was uploaded: ${ON_ANOTHER_MACHINE}`);
      const paths = [files].flat().map((name) => ctx.workspace.pathOf(name));
      if (paths.length === 0) throw new ErrandError("invalid", "files: name at least one file.", { field: "files" });
      return await perform(ctx, (action) => upload(action, target, paths));
    },
  }),
];
