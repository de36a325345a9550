import { ErrandError } from "../../../core/error.ts";
import type { ListState, OptionSearch } from "../../page/actions/custom-lists.ts";
import { NeedsSnapshot, unlessGone } from "../errors.ts";
import { settle } from "../settle.ts";
import { resolve, type Target } from "../target.ts";
import { TIMEOUTS } from "../timeouts.ts";
import type { Action } from "./action.ts";
import { actionablePoint, stopWatching } from "./actionability.ts";
import { clickOn } from "./pointer.ts";
import { entryOf, quote, type TextEntry, typeKeys } from "./type.ts";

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
  mayEmpty: boolean,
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
    // Emptying a field that showed its list's value would clear that value.
    if ("seen" in search && search.atEnd && mayEmpty)
      search = await after(frame.call("focusFilter").then(() => input.press("Backspace")));
  } else if ("seen" in search && !search.seen) search = await after(input.press("ArrowDown"));
  const deadline = performance.now() + TIMEOUTS.list;
  for (let resume = false; "seen" in search && !search.atEnd && performance.now() < deadline; resume = true) {
    signal.throwIfAborted();
    await frame.call("restartWatch");
    search = await look(SLICE_MS, resume);
    if ("seen" in search && search.atEnd) search = await after(Promise.resolve());
  }
  if ("option" in search)
    return {
      option: { frame, slot: "other", label: search.option.label },
      chosen: search.chosen,
      opened,
    };
  await closeList(action, target, false);
  if (secret) throw new ErrandError("failed", `${label} has no option for that secret.`);
  seen ||= search.seen;
  throw new NeedsSnapshot(
    `${label} has no option ${JSON.stringify(wanted)}. ${seen ? `It shows ${seen}.` : "No list opened."}`,
  );
}

/** Some lists apply their choices only as they close, and one that is left open covers the page. */
async function closeList(
  action: Action,
  target: Target,
  chosen: boolean,
  mayClose = true,
): Promise<ListState | undefined> {
  const { tab, input, signal, summary = "" } = action;
  const { frame } = target;
  const readState = (): Promise<ListState | undefined> => frame.call("listState", chosen).catch(unlessGone);
  let list = await readState();
  for (const way of list?.open && mayClose ? list.closers : []) {
    if (way === "escape") await input.press("Escape");
    else if (way === "blur") await frame.call("blur");
    else if ("point" in (await frame.call("findClickPoint", "target", {}))) await clickOn(action, target, summary);
    else stopWatching(target);
    await settle(tab, signal);
    list = await readState();
    if (!list?.open) break;
  }
  return list;
}

export async function choose(action: Action, target: Target, values: string[]): Promise<void> {
  const { frame, label } = target;
  const said = (names: string): string => `Selected ${JSON.stringify(names)} in ${label}.`;
  const { kind, origin, empty } = await frame.call("inspectField");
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
      if (await frame.call("isCommandList", action.tab.owner.ledger.sentAnything))
        action.summary = `${summary} The list then went back to its heading.`;
      else action.events.push({ type: "value-changed", field: label, shown });
    };
    return;
  }
  if (values.length === 0) throw new ErrandError("invalid", "value: name at least one option.", { field: "value" });
  let openedHere = false;
  let ignored = false;
  const unticked: string[] = [];
  for (const [at, entry] of entries.entries()) {
    const { option, chosen, opened } = await findOption(action, target, entry, at === 0, empty || kind !== "line");
    openedHere ||= opened;
    const summary = said(values.slice(0, at + 1).join(", "));
    if (chosen) action.summary = summary;
    else await clickOn(action, option, summary);
    await settle(action.tab, action.signal);
    const effect = chosen ? "ticked" : await frame.call("clickEffect").catch(unlessGone);
    ignored ||= effect === "none";
    if (effect === "other" || effect === "none") unticked.push(entry.text);
  }
  const list = await closeList(action, target, true, openedHere);
  if (list?.open && list.confirm) {
    action.summary += ` It is not applied yet: click ${JSON.stringify(list.confirm)} to confirm.`;
    return;
  }
  if (list?.open) action.summary += " The list is still open.";
  const { documents } = action.tab.navigations;
  action.verify = async (): Promise<void> => {
    if (documents !== action.tab.navigations.documents) return;
    const refused = await frame.call("checkChoice", unticked).catch(unlessGone);
    const clicked = `Clicked the option ${JSON.stringify(values.join(", "))} of ${label}`;
    if (refused?.shown) throw new NeedsSnapshot(`${clicked}, but it shows ${quote(action, refused.shown)}.`);
    if (!refused && !ignored) return;
    action.summary = `${clicked}.`;
    const fatal = !action.tab.owner.ledger.sentAnything;
    action.events.push({ type: "notice", text: "But the page shows no sign of it.", fatal });
  };
}

export async function select(action: Action, given: string, value: string | string[]): Promise<void> {
  await choose(action, await resolve(action, given, "select"), [value].flat());
}
