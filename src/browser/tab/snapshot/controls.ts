import type { ListedControl } from "../../page/snapshot/control-list.ts";
import type { Tab } from "../tab.ts";
import type { SnapshotLine } from "./capture.ts";

/** The controls on these lines of a snapshot that was just taken, each with its line: in a table or list, its row. */
export async function controlsOn(tab: Tab, lines: SnapshotLine[]): Promise<(ListedControl & { line: string })[]> {
  const shown = tab.frames.all.filter(({ refs }) => refs.length > 0);
  const lists = await tab.frames.inEach((frame) => frame.call("listControls"), shown);
  const byRef = new Map(lists.flatMap((list) => list ?? []).map((control) => [control.ref, control]));
  // A name or a value may hold what looks like a ref.
  const refsIn = (text: string): string[] =>
    [...text.matchAll(/(?:\[e\d+\] \w+ |=)"(?:[^"\\]|\\.)*"|\[e\d+\]/g)].flatMap(
      ([found]) => /^\[(e\d+)/.exec(found)?.[1] ?? [],
    );
  return lines.flatMap(({ text }) =>
    refsIn(text).flatMap((ref) => {
      const control = byRef.get(ref);
      return control ? { ...control, line: text.trim() } : [];
    }),
  );
}
