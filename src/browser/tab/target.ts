import { ErrandError } from "../../core/error.ts";
import { refIn } from "../../core/targets.ts";
import type { Purpose, Query } from "../page/actions/match.ts";
import type { ResolvedTarget, TargetSlot } from "../page/actions/targets.ts";
import type { Action } from "./actions/action.ts";
import { viewportPoint } from "./actions/frame-points.ts";
import { discover } from "./discover.ts";
import { DocumentGone, NeedsSnapshot, TargetGone, unlessGone } from "./errors.ts";
import type { Frame } from "./frame.ts";
import type { Input } from "./input.ts";
import { capture } from "./snapshot/capture.ts";
import type { Tab } from "./tab.ts";
import { TIMEOUTS } from "./timeouts.ts";

const QUOTED = String.raw`"(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-f]{4})*"`;
const DESCRIBED = new RegExp(
  String.raw`^(?:([a-z]+) )?(${QUOTED})?(?:(?: |(?<= ))in (?:row )?(?:(${QUOTED})|\[?e(\d+)\]?))?(?: #([1-9]\d*))?$`,
);
const RETRY_MS = 250;

type Lookup = Pick<Action, "tab" | "signal" | "secrets" | "targets" | "rows"> &
  Partial<Pick<Action, "input" | "checkInput" | "beforeInput">>;

/** An element that a frame keeps for the action. */
export interface Target {
  frame: Frame;
  slot: TargetSlot;
  /** Such as `button "Save"`. */
  label: string;
}

export function parseQuery(text: string, purpose: Purpose): Query & { nth?: number } {
  const [, css, place] = /^css=(.*?)(?: #([1-9]\d*))?$/s.exec(text) ?? [];
  if (css !== undefined) return { css, name: "", purpose, nth: place ? Number(place) : undefined };
  const [, role, name, within, withinRef, nth] = DESCRIBED.exec(text) ?? [];
  if (name === undefined && !(role && (within || withinRef))) return { name: text.replace(/^text=/, ""), purpose };
  return {
    role,
    name: name ? JSON.parse(name) : "",
    quoted: Boolean(name),
    within: within && JSON.parse(within),
    withinRef: withinRef ? Number(withinRef) : undefined,
    nth: nth ? Number(nth) : undefined,
    purpose,
  };
}

/** The frames that are on show. */
export async function shownFrames(tab: Tab, frame = tab.frames.main): Promise<Frame[]> {
  const ids = await tab.frames.ifResponsive(frame, async () => {
    await discover(frame);
    return frame.children.size > 0 ? await frame.call("visibleFrameIds") : [];
  });
  const children = (ids ?? []).flatMap((id) => tab.frames.get(id) ?? []);
  return ids ? [frame, ...(await Promise.all(children.map((child) => shownFrames(tab, child)))).flat()] : [];
}

/** The frames with the best matches, and how many each has. */
async function search(tab: Tab, query: Query): Promise<{ frame: Frame; count: number }[]> {
  const frames = await shownFrames(tab);
  const answers = await Promise.all(
    frames.map(async (frame) => ({
      frame,
      count: 0,
      rank: 0,
      ...(await tab.frames.ifResponsive(frame, () => frame.call("match", query))),
    })),
  );
  const found = answers.filter(({ count }) => count > 0);
  const best = Math.min(...found.map(({ rank }) => rank));
  return found.filter(({ rank }) => rank === best);
}

const countOf = (found: { count: number }[]): number => found.reduce((sum, { count }) => sum + count, 0);

function quote(text: string): string {
  return /^css=|"/.test(text) ? text : JSON.stringify(text);
}

async function ambiguity({ tab, secrets }: Lookup, text: string, query: Query): Promise<ErrandError> {
  // Gives refs to whatever has none yet.
  await capture(tab, secrets.mask);
  const found = await search(tab, query);
  const total = countOf(found);
  const quoted = quote(text);
  const lists = await Promise.all(found.map(({ frame }) => frame.call("listMatches")));
  const listed = lists.flatMap((lines, at) => {
    const before = countOf(found.slice(0, at));
    return lines.map((line, index) => (line.startsWith("[e") ? line : `${quoted} #${before + index + 1} is ${line}`));
  });
  const more = total > listed.length ? [`… and ${total - listed.length} more`] : [];
  const problem = `${quoted} is ambiguous: it matches ${total} elements. Use a ref, or a form such as button "Name" in "text of its row" or "Name" #2:`;
  return new ErrandError("failed", [problem, ...listed, ...more].join("\n"));
}

async function miss({ tab, secrets }: Lookup, text: string, query: Query): Promise<NeedsSnapshot> {
  await capture(tab, secrets.mask);
  const answers = await tab.frames.inEach((frame) => frame.call("explainMiss", query), await shownFrames(tab));
  const near = answers.flatMap((answer) => answer?.near ?? []);
  const sentences = [
    `Nothing on the page matches ${quote(text)}.`,
    answers[0]?.modal && "It may be covered by the modal dialog.",
    near.length > 0 && `A name must match whole. Near matches: ${near.join("; ")}.`,
  ];
  return new NeedsSnapshot(sentences.filter(Boolean).join(" "));
}

/** A script may add a row's buttons only once the pointer is over it. */
async function hoverRow(tab: Tab, input: Input, text: string): Promise<boolean> {
  const [found] = await search(tab, { name: text, purpose: "click" });
  const point = found && (await viewportPoint(found.frame, await found.frame.call("pointOfMatch")));
  if (point) await input.move(point);
  return point !== undefined;
}

async function byQuery(
  action: Lookup,
  text: string,
  purpose: Purpose,
  slot: TargetSlot,
): Promise<{ frame: Frame; held: ResolvedTarget }> {
  const { tab, signal } = action;
  const { nth, ...query } = parseQuery(text, purpose);
  const deadline = performance.now() + TIMEOUTS.target;
  let hovered = false;
  let failure: NeedsSnapshot | undefined;
  for (;;) {
    const found = (await search(tab, query).catch(unlessGone)) ?? [];
    if (nth === undefined && (found.length > 1 || (found[0]?.count ?? 0) > 1))
      throw await ambiguity(action, text, query);
    let index = (nth ?? 1) - 1;
    for (const { frame, count } of found) {
      if (index < count) return { frame, held: await frame.call("setTargetByMatch", slot, index) };
      index -= count;
    }
    if (!hovered && query.within !== undefined && action.input) {
      hovered = (await hoverRow(tab, action.input, query.within).catch(unlessGone)) ?? false;
      if (hovered) continue;
    }
    if (failure) throw failure;
    // The target may appear while the miss is being explained, so there is one more search after that.
    if (performance.now() >= deadline) failure = await miss(action, text, query);
    else await tab.frames.main.call("nextChange", RETRY_MS).catch(unlessGone);
    signal.throwIfAborted();
  }
}

async function byRef({ tab }: Lookup, ref: number, slot: TargetSlot): Promise<{ frame: Frame; held: ResolvedTarget }> {
  tab.watchdog.check();
  const frame = tab.frames.all.find(({ refs }) => refs.some(([from, to]) => ref >= from && ref < to));
  const stale = `The ref e${ref} is stale: it is from a page that has gone, or from another tab.`;
  if (!frame) throw new NeedsSnapshot(ref > 0 && ref < tab.owner.refs.next ? stale : `There is no ref e${ref}.`);
  const hold = (): Promise<ResolvedTarget> => frame.call("setTargetByRef", slot, ref);
  try {
    // What stands in its place may be known only by a listener, or lie in a new closed root.
    const held = await hold().catch((error) =>
      error instanceof TargetGone ? discover(frame).then(hold) : Promise.reject(error),
    );
    return { frame, held };
  } catch (error) {
    if (error instanceof DocumentGone) throw new NeedsSnapshot(stale);
    if (!(error instanceof TargetGone)) throw error;
    throw new NeedsSnapshot(
      `The ref e${ref} is stale: ${error.message || "its element"} is no longer on the page, and no single equivalent stands in its place.`,
    );
  }
}

/** A target that finds the same control again with no ref, and nothing else. */
async function withoutRef(
  tab: Tab,
  frame: Frame,
  { role, name, within, index, count }: NonNullable<ResolvedTarget["again"]>,
): Promise<string> {
  const matches = tab.frames.all.length > 1 ? await search(tab, { role, name, within, purpose: "click" }) : [];
  const place = matches.findIndex((match) => match.frame === frame);
  const before = countOf(matches.slice(0, Math.max(0, place)));
  const row = within === undefined ? "" : ` in ${JSON.stringify(within)}`;
  return `${role} ${JSON.stringify(name)}${row}${count > 1 || matches.length > 1 ? ` #${before + index + 1}` : ""}`;
}

/** Finds what the argument `field` names: a ref, a visible name, a role and name, or `css=SELECTOR`. */
export async function resolve(action: Lookup, given: string, purpose: Purpose, field = "target"): Promise<Target> {
  const text = given.trim();
  if (!text)
    throw new ErrandError("invalid", `${field} is empty. Give a ref, a visible name or css=SELECTOR.`, { field });
  const slot = field === "target" ? "target" : "other";
  const ref = refIn(text);
  const { frame, held } = await (ref !== undefined ? byRef(action, ref, slot) : byQuery(action, text, purpose, slot));
  if (/^(fill|select|upload)$/.test(purpose) || field === "to") await action.checkInput?.({ frame, slot });
  action.beforeInput?.();
  if (action.targets)
    action.targets[field] =
      held.again && !text.startsWith("css=") ? await withoutRef(action.tab, frame, held.again) : text;
  if (action.rows && held.row) action.rows[field] = held.row;
  const row = held.again?.within;
  return {
    frame,
    slot,
    label: row !== undefined && row.length <= 80 ? `${held.label} in ${JSON.stringify(row)}` : held.label,
  };
}
