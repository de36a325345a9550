import { expect, test } from "bun:test";
import { refOf, startRig } from "./rig.ts";

const { visit } = await startRig();

test("check sets a toggle of any kind, and never just flips it", async () => {
  await using page = await visit(`<style>.toggle { width: 40px; height: 20px; cursor: pointer }</style>
    <p><label><input type="checkbox" checked onchange="got(checked)"> Gift</label></p>
    <p><label><input type="radio" name="s" onchange="got('fast')"> Fast</label></p>
    <div><span>Dark mode</span><div class="toggle" onclick="got(classList.toggle('on'))"></div></div>
    <button role="switch" aria-checked="false" onclick="this.outerHTML = this.outerHTML.replace('false', 'true')">News</button>
    <label><input type="checkbox" id="all" onchange="got('all ' + checked)"> All</label><script>all.indeterminate = true</script>
    <table><tr><td><input type="checkbox" onchange="got('row')"><td>INV-7<td>Ada</table>
    <label><input type="checkbox" onclick="return false"> Locked</label><button>Save</button>`);
  const check = (target, checked) => page.call("check", { target, checked });
  expect(await check("Gift")).toStartWith('checkbox "Gift" is already checked.');
  expect(await check("Gift", false)).toStartWith('Unchecked checkbox "Gift".');
  for (const target of ["Fast", "Fast", "Dark mode", "Dark mode", "Ada"]) await check(target);
  expect(await check("News")).toContain('switch "News" checked');
  await check("All", false);
  expect(await page.log()).toEqual([false, "fast", true, "row", "all true", "all false"]);
  expect(await page.refusal("check", { target: "Locked" })).toContain("but it is unchecked");
  expect(await page.refusal("check", { target: "Fast", checked: false })).toContain("cannot be unchecked");
  expect(await page.refusal("check", { target: "Save" })).toContain("is not a checkbox");
});

const SEARCH = `<div style="position:relative"><input aria-label="Drug" id="q"><div id="list" style="position:absolute;background:#fff"></div></div>
  <script>q.oninput = () => {
    const fits = q.value && "famotidine".startsWith(q.value.toLowerCase());
    list.innerHTML = [20, 40].map((mg) => fits ? '<div style="cursor:pointer;height:90px"><div><b>Famo</b>tidine ' + mg + 'mg tablet</div><small>H2 blocker</small></div>' : "").join("");
  };
  list.onclick = ({ target }) => { got(target.closest("#list > *").firstChild.innerText); list.innerHTML = "" }</script>`;

test("select works a search box that matches only a part of the name, open or not", async () => {
  await using page = await visit(SEARCH);
  await page.select("Drug", "Famotidine 20mg tablet");
  await page.fill("Drug", "fam");
  await page.select("Drug", "famotidine 40mg tablet");
  expect(await page.log()).toEqual(["Famotidine 20mg tablet", "Famotidine 40mg tablet"]);
  expect(await page.refusal("select", { target: "Drug", value: "Famotidine 10mg tablet" })).toContain(
    'It shows "Famotidine 20mg tablet',
  );
});

test("suggestions below the viewport's edge in a fixed modal are reached, and scroll does not claim to", async () => {
  await using page = await visit(
    `<p>Behind</p><div style="position:fixed;inset:0;background:#0006"><div style="margin-top:680px">${SEARCH}</div></div>`,
  );
  const option = refOf(await page.fill("Drug", "fam"), 'clickable "Famotidine 40mg tablet"');
  expect(await page.refusal("scroll", { target: option })).toContain("nothing around it scrolls");
  await page.click(option);
  await page.select("Drug", "Famotidine 40mg tablet");
  expect(await page.log()).toEqual(["Famotidine 40mg tablet", "Famotidine 40mg tablet"]);
  expect(await page.evaluate("document.getAnimations().length")).toBe(0);
});

const LABELS = ["bug", "docs", "urgent", "USD - US Dollar"];

test("select takes several options from a list that stays open, and closes it so that they apply", async () => {
  await using page =
    await visit(`<div style="position:relative"><button onclick="menu.hidden = !menu.hidden; if (menu.hidden) apply()">Labels</button>
    <div id="menu" hidden style="position:absolute">${LABELS.map((name) => `<div class="${name === "docs" ? "checked" : ""}" onclick="classList.toggle('checked')">${name}</div>`).join("")}</div></div>
    <script>const apply = () => got([...menu.querySelectorAll(".checked")].map((item) => item.textContent).join())</script>`);
  await page.select("Labels", ["bug", "docs", "urgent"]);
  expect(await page.select("Labels", "usd - us dollar")).toStartWith('Selected "usd - us dollar"');
  expect(await page.log()).toEqual(["bug,docs,urgent", LABELS.join()]);
});

test("select says when a dialog still needs confirming", async () => {
  await using page = await visit(`<button onclick="d.hidden = false">Labels</button>
    <div id="d" hidden style="position:fixed;inset:0;background:#0006">${LABELS.map((name) => `<p><label><input type="checkbox" ${name === "bug" ? "checked" : ""}>${name}</label>`).join("")}<button>Save</button></div>`);
  expect(await page.select("Labels", ["bug", "urgent"])).toContain('It is not applied yet: click "Save" to confirm.');
  expect(await page.evaluate("[...d.querySelectorAll('input')].map((box) => box.checked)")).toEqual([
    true,
    false,
    true,
    false,
  ]);
});

test("a list that ignores Escape is closed by a click, and is not named by the text above it", async () => {
  await using page = await visit(`<p>No project</p><div role="combobox" aria-expanded="false" style="position:relative"
    onclick="if (event.target === this) { menu.hidden = !menu.hidden; this.ariaExpanded = !menu.hidden; got(this.ariaExpanded) }">Labels
    <div id="menu" hidden style="position:absolute">${LABELS.map((name) => `<a href="#" onclick="classList.add('checked'); return false">${name}</a><br>`).join("")}</div></div><p>None yet</p>`);
  expect(page.view).toContain('combobox value="Labels"');
  await page.select("Labels", ["bug", "urgent"]);
  expect(await page.log()).toEqual(["true", "false"]);
});

test.each([
  ["Bolt - Closed", "Bolt - Closed"],
  ["Bolt (2)", "Bolt (2)"],
  ["<b>Bolt</b> - Closed", "Bolt - Closed"],
  ["<span>Bolt</span> <span>Ltd</span>", "Bolt Ltd"],
  ["Bolt*", "Bolt*"],
])("the near option %p is listed, and never taken", async (content, name) => {
  await using page = await visit(`<select aria-label="Native" onchange="got(value)"><option>Acme<option>${name}</select>
    <button role="combobox" aria-label="Custom" onclick="list.hidden = !list.hidden">Acme</button>
    <div id="list" hidden onclick="got(1)"><div role="option">Acme</div><div role="option">${content}</div></div>`);
  for (const target of ["Native", "Custom"])
    expect(await page.refusal("select", { target, value: "Bolt" })).toMatch(
      new RegExp(`no option "Bolt". It \\w+ "${RegExp.escape(name)}"`),
    );
  expect(await page.log()).toEqual([]);
});

const dropdown = (attributes, onChoice) => `<div style="position:relative"><label>Owner</label>
  <div id="shown" ${attributes} onclick="list.hidden = !list.hidden">Ada</div>
  <div id="list" hidden style="position:absolute" onclick="hidden = true; ${onChoice}"><div>Ada</div><div>Bob</div><div>Nobody</div></div></div><p id="note"></p>`;

test.each([
  ['role="combobox"', "", "Ada"],
  ['class="dropdown-trigger"', "note.textContent = 'Thinking'", "Ada"],
  ['role="combobox"', "shown.textContent = 'Bob'", "Bob"],
])("a choice that the control does not keep is a failure: %#", async (attributes, onChoice, shown) => {
  await using page = await visit(dropdown(attributes, onChoice));
  expect(await page.refusal("select", { target: "Owner", value: "Nobody" })).toContain(`but it shows "${shown}"`);
});

test("a closed dropdown shows its options, and is closed again after a failed select", async () => {
  await using page = await visit(dropdown('class="dropdown-trigger"', "shown.textContent = event.target.textContent"));
  expect(page.view).toContain('combobox "Owner" value="Ada" (options: Ada, Bob, Nobody)');
  await page.refusal("select", { target: "Owner", value: "Eve" });
  expect(await page.evaluate("list.hidden")).toBe(true);
  expect(await page.fill("Owner", "Bob")).toStartWith('Selected "Bob"');
});

test("a native list that goes back to its heading must have done something", async () => {
  const list = (name, work) =>
    `<select aria-label="${name}" onchange="${work}; selectedIndex = 0"><option value="">Choose<option>Archive</select>`;
  await using page = await visit(`${list("Move", "note.textContent = 'Moved'")}${list("Owner", "")}<p id="note"></p>`);
  expect(await page.select("Move", "Archive")).toContain("went back to its heading");
  expect(await page.select("Owner", "Archive")).toContain('now holds "Choose"');
});

test("a checkbox that is only a styled box has its state", async () => {
  await using page =
    await visit(`<style>.box { display: inline-block; width: 16px; height: 16px; border: 1px solid #888 }
    .filled { background: #06f } .marked::after { content: "✓" }</style>
    <p><span class="box" onclick="classList.toggle('filled')"></span> Gift</p>
    <p><span class="box marked" onclick="classList.toggle('marked')"></span> News</p>
    <p><span class="box" onclick="textContent = textContent ? '' : '✓'"></span> Fast</p>
    <div onclick="firstChild.classList.toggle('filled')"><span class="box"></span> Remember me</div>
    <p>Paint <span class="box filled" onclick="0"></span><span class="box" onclick="0"></span></p>`);
  const boxes = (view) => view.match(/checkbox "[^"]+"( checked)?/g);
  expect(boxes(page.view)).toEqual([
    'checkbox "Gift"',
    'checkbox "News" checked',
    'checkbox "Fast"',
    'checkbox "Remember me"',
  ]);
  for (const target of ["Gift", "Gift", "Fast", "Remember me"]) await page.call("check", { target });
  await page.call("check", { target: "News", checked: false });
  expect(boxes(await page.snapshot())).toEqual([
    'checkbox "Gift" checked',
    'checkbox "News"',
    'checkbox "Fast" checked',
    'checkbox "Remember me" checked',
  ]);
});
