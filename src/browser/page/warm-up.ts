import { aim } from "./act/aim.ts";
import { focusField, inspectField, readField } from "./act/fields.ts";
import { pressVerdict } from "./act/guard.ts";
import { holdMatch, match } from "./act/held.ts";
import { giveRefs, rescan } from "./see/identity.ts";
import { layOut } from "./see/lines.ts";
import { settle } from "./settle.ts";

const SAMPLE = `<h1>A</h1><p>A <b>b</b> <a href="#">c</a></p><table><tr><td>A<td><button>B</button></table>
  <form><label>C <input></label><input type="password"><select><option>D</select></form>`;

/** Runs on a sample in an empty tab, so that its process has loaded its fonts and compiled this code before a page needs them. */
export async function warmUp(): Promise<void> {
  if (location.href !== "about:blank") return;
  document.body.innerHTML = SAMPLE;
  // The sample is gone before this task ends, so no view can show it.
  const scan = rescan();
  giveRefs(scan, Number.MIN_SAFE_INTEGER);
  layOut(scan);
  match({ name: "C", purpose: "fill" });
  holdMatch("target", 0);
  inspectField();
  focusField(false);
  readField();
  await aim("target", {}).finally(() => document.body.replaceChildren());
  pressVerdict();
  rescan();
  await settle(0);
}
