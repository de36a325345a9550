import { afterAll, expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { fillCode } from "../../src/runners/flow/program.ts";
import { runErrand, startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { calls, finish, refOf, startProvider } from "./provider.ts";
import { callTool, runTask } from "./tasks.ts";

const provider = await startProvider();
const answer = (amount) =>
  amount > 100 ? "That is over your limit" : `Paid ${amount}.00 on 2 March, ref ${crypto.randomUUID().slice(0, 7)}1`;
const site = startSite({
  "/pay": async (request) => {
    const form = `<form method="post"><label>Amount <input name="amount" pattern="[0-9]+"></label><button>Pay</button></form>`;
    return request.method === "POST"
      ? `<h1>Payment</h1><p>${answer((await request.formData()).get("amount"))}</p>`
      : form;
  },
  "/app": `<p>Paid 5.00 on 1 June, ref a1</p><label>Amount <input id="amount"></label>
    <button onclick="if (confirm('Sure?')) fetch('/api', { method: 'POST', body: amount.value }).then((r) => r.text())
      .then((text) => document.body.insertAdjacentHTML('beforeend', '<p>' + text))">Pay</button>`,
  "/api": async (request) => answer(await request.text()),
  "/invoices": `<label>Search <input></label>${[1007, 100].map((id) => `<a href="/invoice?id=${id}">Invoice ${id} mismatch</a><br>`).join("")}`,
  "/invoice": ({ url }) => `<title>No. ${new URL(url).searchParams.get("id")}</title>`,
  "/tags": `<label>Owner <input id="owner"></label><label>Tag <input id="tag"></label>
    <button onclick="fetch('/tag', { method: 'POST', body: owner.value + ':' + tag.value })">Add</button>`,
  "/tag": "ok",
});
const flows = join(tempDir(), "flows");
mkdirSync(flows);
const [plain, modelled] = await Promise.all([startErrand(), startErrand(provider.settings("compatible"))]);

async function save(name, errand, task) {
  const { id, status } = await runTask(errand, task);
  const saved = await runErrand(["flow", "save", id, name], { settings: { DATA_DIR: errand.dataDir }, cwd: flows });
  expect([status, saved.code]).toEqual(["succeeded", 0]);
}

provider.script((request, count) => {
  const code = `await browser.open({ url: "${site.url}/tags" }); // it's the form
await browser.fill({ target: "Owner", value: 'Ann' });
const tags = ["red", "blue"];
for (const value of tags) {
  await browser.fill({ target: "Tag", value });
  await browser.click({ target: "Add" });
}
return { added: tags.length };`;
  const byRef = `await browser.click({ target: "${refOf(request, 'textbox "Tag"')}" })`;
  return count === 1 ? calls(["errand_run", { code: byRef }], ["errand_run", { code }]) : finish("ok");
});
await Promise.all([
  save("pay", plain, `open ${site.url}/pay, fill Amount with 25, click Pay`),
  save("app", plain, `open ${site.url}/app, fill Amount with 25, click Pay, accept the dialog`),
  save(
    "find",
    plain,
    `open ${site.url}/invoices?q=1007, fill Search with 1007, click "Invoice 1007 mismatch", report the title`,
  ),
  save("tags", modelled, `Give Ann the usual tags on ${site.url}/tags`),
]);
const errand = await startErrand({ ...provider.settings("compatible"), TOOLS: flows });
afterAll(() => Promise.all([plain, modelled, errand, provider, site].map((server) => server.stop())));

test.concurrent.each(["pay", "app"])(
  "%s: a payment that the page refuses in its own words fails, and is not handed over",
  async (name) => {
    provider.script(finish("unused"));
    expect(await callTool(errand, `flow.${name}`, { amount: "70" })).toContain("Paid 70.00");
    const { error } = await callTool(errand, `flow.${name}`, { amount: "900" });
    expect(error).toMatch(/did not then show "Paid \* on \*.*That is over your limit/);
    expect(provider.requests).toEqual([]);
  },
);

test("a value that the form refuses is not handed to the model", async () => {
  provider.script(finish("unused"));
  expect((await callTool(errand, "flow.pay", { amount: "lots" })).error).toMatch(/^Step 3 .* failed: .*not sent/);
  expect(provider.requests).toEqual([]);
});

test("a parameter stands inside targets and addresses", async () => {
  expect(await callTool(errand, "flow.find", { search: "100" })).toBe("No. 100");
  expect(site.requests.findLast(({ path }) => path === "/invoices").url.search).toBe("?q=100");
});

test("a program is saved with its loops, and an argument stays data in it", async () => {
  const owner = `Bo'); throw "\${x}\``;
  expect(await callTool(errand, "flow.tags", { owner })).toEndWith('{"added":2}');
  const sent = site.requests.filter(({ path }) => path === "/tag").map(({ body }) => body);
  expect(sent).toEqual(["Ann:red", "Ann:blue", `${owner}:red`, `${owner}:blue`]);
});

test("any value stays text in a program", () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a program's source
  const code = "return [/[\"']/.source, '{{x}}', `${1}:{{x}}`, { target: 'link \"{{x}}\"' }] // '{{x}}";
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."\"'`\\/$\n\u2028 a", "${", "*/") }), (text) => {
      const x = `a${text}`;
      const result = new Function(fillCode(code, { x }))();
      expect(result).toEqual([`["']`, x, `1:${x}`, { target: `link ${JSON.stringify(x)}` }]);
    }),
    { seed: 1, numRuns: 200 },
  );
});
