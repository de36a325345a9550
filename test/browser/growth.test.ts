import { expect, test } from "bun:test";
import { refOf, startRig } from "./rig.ts";

const { visit } = await startRig();
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join("");

test("a page nested 1,500 deep is shown, worked and read like any other", async () => {
  await using page = await visit(`<div id="d"></div><script>let at = d;
    for (let level = 0; level < 1500; level++) { at = at.appendChild(document.createElement("div")); at.append("Level " + level) }
    at.innerHTML = '<p style="opacity:0">unseen</p><span onclick="got(1)">Deep</span> <a href="/x">link</a>'</script>`);
  const full = await page.snapshot({ full: true });
  expect(full).toContain("Level 1497\nLevel 1498\n");
  await page.click(refOf(full, 'clickable "Deep"'));
  expect(await page.log()).toEqual([1]);
  const read = await page.call("read");
  expect(read).toMatch(/Level 1497\s+Level 1498\s.*\[link\]/s);
  expect(full + read).not.toContain("unseen");
});

test("fixed content in 200 nested boxes that clip shows, and what they clip does not", async () => {
  const box = '<div style="position: fixed; height: 0; overflow: hidden">';
  await using page =
    await visit(`${box.repeat(200)}<x-dialog><template shadowrootmode="open"><b><slot></slot></b></template>
    <p style="position: fixed; top: 50px">Escaped</p></x-dialog>${"</div>".repeat(200)}
    ${box.repeat(200)}<p style="position: absolute">Clipped</p>`);
  expect(page.view).toContain("Escaped");
  expect(page.view).not.toContain("Clipped");
});

test("a huge preformatted text is shown at the place that it is scrolled to", async () => {
  await using page = await visit(`<pre>${times(20_000, (at) => `entry ${at}\n`)}</pre>`);
  expect(page.view).toContain("entry 0\n");
  expect(await page.call("scroll", { direction: "bottom" })).toContain("entry 19999");
});

test("in a large table that keeps changing, a ref stays with its row, and never goes to another", async () => {
  const rows = times(
    1500,
    (at) => `<tr><td>Customer ${at}<td>0<td><button onclick="got(this.closest('tr').cells[0].innerText)">Edit</button>`,
  );
  await using page = await visit(
    `<table id="t">${rows}</table><script>setInterval(() => t.rows[9].cells[1].innerText++, 20)</script>`,
  );
  await page.click(page.ref('button "Edit"', "Customer 3 "));
  await page.evaluate("[...t.rows].forEach((row, at) => (row.cells[0].innerText = 'Customer ' + (at + 1)))");
  await page.click(page.ref('button "Edit"', "Customer 5 "));
  expect(await page.log()).toEqual(["Customer 3", "Customer 5"]);
});

test("a large page in another site's frame, or in this site's, shows an edit of a style rule at once", async () => {
  const large = `<style>p { color: red }</style><script>onmessage = ({ source }) => { document.styleSheets[0].cssRules[0].style.color = "transparent"; source.postMessage("edited", "*") }</script>${times(1500, (at) => `<p>Line ${at}</p>`)}`;
  for (const site of ["OTHER", "HOME"]) {
    await using page = await visit(`<iframe src="${site}/large"></iframe>`, { "/large": large });
    for (let again = 0; again < 2; again++) expect(await page.snapshot()).toContain("Line 1");
    await page.evaluate("new Promise((resolve) => { onmessage = () => resolve(1); frames[0].postMessage(0, '*') })");
    expect(await page.snapshot()).not.toContain("Line 1");
  }
});
