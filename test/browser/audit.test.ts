import { expect, test } from "bun:test";
import { faultsIn, readAudits } from "../../scripts/apps/audit/report.ts";
import { ROOT } from "../support/errand.ts";
import { bundleApp } from "./bundle-app.ts";
import { startRig } from "./rig.ts";

const { errand, visit } = await startRig({}, { command: [process.execPath, `${ROOT}/scripts/apps/audit/errand.ts`] });

async function newAudits(work) {
  const { length } = await readAudits(errand.cwd);
  await work();
  return (await readAudits(errand.cwd)).slice(length);
}

test.each([
  ["antd.jsx", ["Size", "More", '"Delete" in "Forge"', "Day", "Help"]],
  ["dates.jsx", ["End", '"Choose time" #1']],
  ["jquery.js", ["Customer"]],
  ["sortable.jsx", []],
])("the controls of %s are those that Chromium finds", async (entry, clicks) => {
  const audits = await newAudits(async () => {
    await using page = await visit(...(await bundleApp(entry)));
    for (const target of clicks) {
      await page.click(target);
      await page.press("Escape");
    }
  });
  expect(audits.length).toBeGreaterThan(clicks.length / 2);
  expect(faultsIn(audits)).toEqual([]);
});

test("the audit notices a control that nobody can reach", async () => {
  const audits = await newAudits(async () => {
    await using _ = await visit(
      '<div style="width:99px;overflow:clip"><button style="margin-left:300px">Lost</button></div>',
    );
  });
  expect(faultsIn(audits)).toEqual([expect.stringContaining('not hit: button "Lost"')]);
});
