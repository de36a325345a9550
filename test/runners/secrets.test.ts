import { afterAll, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { TOTP } from "otpauth";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { calls, finish, startProvider } from "./provider.ts";
import { callTool, runTask } from "./tasks.ts";

const VALUE = "Zq7-plant &ed/é+Xy41";
const SEED = "JBSWY3DPEHPK3PXP";
const LEAK = /zq7|xy41|WnE3LXBs|JBSWY3DP/i;

const form = `<title>Form</title><form action="/echo"><label>Word <input name="word"></label>
  <label>Code <input name="code"></label><button>Send</button></form>`;
const site = startSite({
  "/": form,
  "/framed": ({ url }) => `<iframe src="http://localhost:${new URL(url).port}/"></iframe>`,
  "/echo": ({ url }) => {
    const { word, code } = Object.fromEntries(new URL(url).searchParams);
    const shown = Bun.escapeHTML(word);
    return `<title>Hi ${shown}</title><h1>${shown}</h1><p style="text-transform: uppercase">${shown}</p><p>Code ${code}</p>
      <a href="/next?w=${encodeURIComponent(word)}&b=${Buffer.from(word).toBase64()}">${shown}</a>
      <button data-w="${shown}" onclick="alert(this.dataset.w)">Again</button>
      ${Array.from({ length: 14 }, (_, n) => `<button>${"long ".repeat(n * 3)}${shown}</button>`).join("")}
      <a download="${shown}.txt" href="/">Get file</a>`;
  },
});
const provider = await startProvider();
const files = { "secrets.toml": `[shop]\nvalue = '${VALUE}'\ntotp = '${SEED}'\ndomains = ["127.0.0.1"]` };
const errand = await startErrand(
  { ...provider.settings("anthropic"), SECRETS_FILE: "secrets.toml", LOG_LEVEL: "debug" },
  { files },
);
afterAll(() => Promise.all([errand.stop(), provider.stop(), site.stop()]));

test("the site gets the value and a valid code, and nothing else does", async () => {
  provider.script(
    calls(
      ["browser_fill", { target: "Word", value: "{{secret:shop}}" }],
      ["browser_fill", { target: "Code", value: "{{secret:shop:totp}}" }],
    ),
    calls(["browser_snapshot", { full: true }], ["browser_click", { target: "Send" }]),
    calls(["browser_read"], ["browser_snapshot", { find: "long" }], ["browser_click", { target: "long long" }]),
    calls(["browser_click", { target: "Get file" }], ["browser_click", { target: "Again" }]),
    calls(["browser_screenshot"]),
    finish("It said {{secret:shop}}"),
  );
  const task = await runTask(errand, `Send the shop secret at ${site.url}`);
  expect(task).toMatchObject({ status: "succeeded", output: "It said {{secret:shop}}" });
  const { word, code } = Object.fromEntries(site.requests.find(({ path }) => path === "/echo").url.searchParams);
  expect(word).toBe(VALUE);
  expect(new TOTP({ secret: SEED }).validate({ token: code, window: 3 })).not.toBeNull();

  const stored = readdirSync(errand.dataDir, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const outputs = {
    // Without images and the mock's random call ids, which may spell a part of the secret by chance.
    model: provider.requests.map(({ text }) => text.replace(/^([\w+/=]{2000,}|toolu_[\w-]{16})$/gm, "")).join(),
    task: JSON.stringify(task),
    events: await (await errand.fetch(`/tasks/${task.id}/events`)).text(),
    log: errand.log(),
    names: stored.map(({ name }) => name).join(),
    journal: stored
      .flatMap(({ name, parentPath }) =>
        /\.(db|sqlite)/.test(name) ? readFileSync(join(parentPath, name), "latin1") : [],
      )
      .join(),
  };
  expect(outputs.journal).toContain("{{secret:shop}}");
  expect(outputs.model).toContain("Code {{secret:shop:totp}}");
  const leaks = Object.entries(outputs).flatMap(([where, text]) => {
    const at = text.search(LEAK);
    return at < 0 ? [] : `${where}: ${text.slice(Math.max(0, at - 80), at + 80)}`;
  });
  expect(leaks).toEqual([]);
});

test("a screenshot does not show a value in a plain field: its letter case makes no difference to the image", async () => {
  const shot = async (word) => {
    await callTool(errand, "browser.open", { url: `${site.url}/` }, "shots");
    await callTool(errand, "browser.fill", { target: "Word", value: word }, "shots");
    await callTool(errand, "browser.click", { target: "Code" }, "shots");
    provider.script(calls(["browser_screenshot"]), finish("ok"));
    await runTask(errand, "Look", { context_id: "shots" });
    return Bun.hash(/^[\w+/=]{2000,}$/m.exec(provider.requests[1].text)[0]);
  };
  expect(await shot(VALUE.toUpperCase())).toBe(await shot("{{secret:shop}}"));
  expect(await shot("Public words")).not.toBe(await shot("PUBLIC WORDS"));
});

test("a frame of another origin is refused the value, even inside the right site", async () => {
  await callTool(errand, "browser.open", { url: `${site.url}/framed` }, "frames");
  const { error } = await callTool(errand, "browser.fill", { target: "Word", value: "{{secret:shop}}" }, "frames");
  expect(error).toContain("may be typed only on 127.0.0.1");
  await callTool(errand, "browser.click", { target: "Send" }, "frames");
  expect(site.requests.findLast(({ path }) => path === "/echo").url.searchParams.get("word")).toBe("");
});
