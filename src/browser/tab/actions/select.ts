import { ErrandError } from "../../../core/error.ts";
import type { ListState, OptionSearch } from "../../page/actions/custom-lists.ts";
import { NeedsSnapshot, unlessGone } from "../errors.ts";
import { settle } from "../settle.ts";
import { resolve, type Target } from "../target.ts";
import { TIMEOUTS } from "../timeouts.ts";
import type { Action } from "./action.ts";
import { actionablePoint } from "./actionability.ts";
import { clickOn } from "./pointer.ts";
import { entryOf, type TextEntry, typeKeys } from "./type.ts";

/** A long search is made in slices, between which a cancel is heard. */
const SLICE_MS = 500;

/** What to type into a search box, which may match only a part of what its options show. */
function queriesFor(wanted: string): string[] {
  const words = wanted.match(/[\p{L}\p{N}][\p{L}\p{N}@.'’-]*/gu) ?? [];
  const longest = words.toSorted((a, b) => b.length - a.length)[0];
  return [...new Set([wanted, words.slice(0, words.length > 2 ? 2 : 1).join(" "), words[0], longest])].flatMap(
    (query) => query || [],
  );
}

/** Opens a custom list, and looks for the option: among those shown, then by typing its name, then by scrolling. */
async function findOption(
  action: Action,
  target: Target,
  entry: TextEntry,
  first: boolean,
): Promise<{ option: Target; chosen: boolean; opened: boolean }> {
  const { tab, input, signal } = action;
  const { frame, label } = target;
  const { text: wanted, secret } = entry;
  const look = (limitMs = 0, resume = false): Promise<OptionSearch> =>
    frame.call("findOption", wanted, limitMs, resume);
  const after = async (work: Promise<void>): Promise<OptionSearch> => {
    await work;
    await settle(tab, signal);
    return await look();
  };
  const opened = !(await frame.call("beforeOpening", first));
  let search = await (opened ? after(clickOn(action, target, `Opened ${label}, and chose nothing yet.`)) : look());
  let seen = "seen" in search ? search.seen : "";
  if ("seen" in search && (await frame.call("focusFilter"))) {
    // A part of a secret could not be masked in the results.
    for (const query of secret ? [wanted] : queriesFor(wanted)) {
      if (!("seen" in search && (query === wanted || search.atEnd))) break;
      search = await after(
        frame.call("focusFilter").then(() => (secret ? typeKeys(action, entry) : input.type(query))),
      );
      if ("seen" in search) seen = (query === wanted && search.seen) || seen || search.seen;
    }
    if ("seen" in search && search.atEnd)
      search = await after(frame.call("focusFilter").then(() => input.press("Backspace")));
  } else if ("seen" in search && !search.seen) search = await after(input.press("ArrowDown"));
  const deadline = performance.now() + TIMEOUTS.list;
  for (let resume = false; "seen" in search && !search.atEnd && performance.now() < deadline; resume = true) {
    signal.throwIfAborted();
    // Each stretch may ask the server for more, which is no poll.
    await frame.call("begin");
    search = await look(SLICE_MS, resume);
    if ("seen" in search && search.atEnd) search = await after(Promise.resolve());
  }
  if ("option" in search)
    return {
      option: { frame, slot: "other", label: search.option.label },
      chosen: search.chosen,
      opened,
    };
  if (secret) throw new ErrandError("failed", `${label} has no option for that secret.`);
  seen ||= search.seen;
  throw new NeedsSnapshot(
    `${label} has no option ${JSON.stringify(wanted)}. ${seen ? `It shows ${seen}.` : "No list opened."}`,
  );
}

/** Some lists apply their choices only as they close, and some wait for a button. */
async function finishList(action: Action, target: Target, summary: string, opened: boolean): Promise<void> {
  const { tab, input, signal } = action;
  const readState = (): Promise<ListState | undefined> => target.frame.call("listState").catch(unlessGone);
  let list = await readState();
  for (const way of list?.open && opened ? list.closers : []) {
    if (way === "escape") await input.press("Escape");
    else if ("point" in (await target.frame.call("findClickPoint", "target", {})))
      await clickOn(action, target, summary);
    await settle(tab, signal);
    list = await readState();
    if (!list?.open) return;
  }
  if (list?.open)
    action.summary = list.confirm
      ? `${summary} It is not applied yet: click ${JSON.stringify(list.confirm)} to confirm.`
      : `${summary} The list is still open.`;
}

export async function choose(action: Action, target: Target, values: string[]): Promise<void> {
  const { frame, label } = target;
  const said = (names: string): string => `Selected ${JSON.stringify(names)} in ${label}.`;
  const { kind, origin } = await frame.call("inspectField");
  const entries = await Promise.all(values.map((value) => entryOf(action, frame, origin, value)));
  if (kind === "select") {
    const secret = entries.some((entry) => entry.secret);
    await actionablePoint(action, target, "select in");
    action.signal.throwIfAborted();
    action.summary = said(values.join(", "));
    const chosen = await frame.call(
      "selectNative",
      entries.map(({ text }) => text),
      secret,
    );
    const summary = secret ? action.summary : said(chosen);
    action.summary = summary;
    action.verify = async (): Promise<void> => {
      const reading = await frame.call("checkValue", chosen, true).catch(unlessGone);
      if (!reading || reading.same) return;
      const shown = secret ? undefined : reading.shown;
      // A list of commands, such as "Move to…", goes back to its heading once it has done one.
      if (await frame.call("isCommandList")) action.summary = `${summary} The list then went back to its heading.`;
      else action.events.push({ type: "value-changed", field: label, shown });
    };
    return;
  }
  if (values.length === 0) throw new ErrandError("invalid", "value: name at least one option.", { field: "value" });
  const names: string[] = [];
  let openedHere = false;
  let ignored: string | undefined;
  for (const [at, entry] of entries.entries()) {
    const { option, chosen, opened } = await findOption(action, target, entry, at === 0);
    const name = values[at] as string;
    openedHere ||= opened;
    names.push(name);
    if (chosen) action.summary = said(names.join(", "));
    else await clickOn(action, option, said(names.join(", ")));
    await settle(action.tab, action.signal);
    if (!chosen && (await frame.call("choiceIgnored").catch(unlessGone))) {
      ignored = `Clicked the option ${JSON.stringify(name)} of ${label}.`;
    }
  }
  if (!ignored) return await finishList(action, target, said(names.join(", ")), openedHere);
  action.summary = ignored;
  action.events.push({
    type: "notice",
    text: "But the page shows no sign of it.",
    fatal: !action.tab.owner.requests.sentAnything,
  });
}

export async function select(action: Action, given: string, value: string | string[]): Promise<void> {
  await choose(action, await resolve(action, given, "select"), [value].flat());
}
