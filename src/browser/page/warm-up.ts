import { findClickPoint } from "./actions/click-point.ts";
import { focusField, inspectField } from "./actions/fields.ts";
import { checkValue } from "./actions/filled-values.ts";
import { pressResult } from "./actions/hit-target.ts";
import { match, setTargetByMatch } from "./actions/targets.ts";
import { settle } from "./settle.ts";
import { assignRefs, rescan } from "./snapshot/refs.ts";
import { renderScan } from "./snapshot/render.ts";

const SAMPLE = `<h1>A</h1><p>A <b>b</b> <a href="#">c</a></p><table><tr><td>A<td><button>B</button></table>
  <form><label>C <input></label><input type="password"><select><option>D</select></form>`;

/** Runs on a sample in an empty tab, so that its process has loaded its fonts and compiled this code before a page needs them. */
export async function warmUp(): Promise<void> {
  if (location.href !== "about:blank") return;
  document.body.innerHTML = SAMPLE;
  // The sample is gone before this task ends, so no snapshot can show it.
  const scan = rescan();
  assignRefs(scan, Number.MIN_SAFE_INTEGER);
  renderScan(scan);
  match({ name: "C", purpose: "fill" });
  setTargetByMatch("target", 0);
  inspectField();
  focusField(false);
  checkValue("");
  await findClickPoint("target", {}).finally(() => document.body.replaceChildren());
  pressResult();
  rescan();
  await settle(0);
}
