import { afterAll, describe, expect, test } from "bun:test";
import { ROOT } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { startRig } from "./rig.ts";

const files = { "secrets.toml": `[key]\nvalue = 'Tr0ub4dor&3x'\ndomains = ["127.0.0.1"]` };
const { visit } = await startRig({ SECRETS_FILE: "secrets.toml" }, { files });
const packages = startSite(
  new Proxy(
    {},
    {
      get: (_, path) => () =>
        new Response(Bun.file(`${ROOT}/node_modules${path}`), { headers: { "access-control-allow-origin": "*" } }),
    },
  ),
);
afterAll(() => packages.stop());

const load = (...paths) =>
  paths
    .map((path) =>
      path.endsWith(".css")
        ? `<link rel="stylesheet" href="${packages.url}/${path}">`
        : `<script src="${packages.url}/${path}"></script>`,
    )
    .join("");
const BOX = '<meta charset="utf-8"><div id="box" style="height:300px;width:700px"></div><button>Save</button>';
const monaco = (editContext) => `${BOX}${load("monaco-editor/min/vs/loader.js")}<script>
  require.config({ paths: { vs: "${packages.url}/monaco-editor/min/vs" } });
  require(["vs/editor/editor.main"], () => {
    editor = monaco.editor.create(box, { value: "old text", language: "python", editContext: ${editContext}, ariaLabel: "Source", formatOnPaste: ${editContext} });
    monaco.languages.registerDocumentRangeFormattingEditProvider("python", {
      provideDocumentRangeFormattingEdits: (model, range) => [{ range, text: model.getValueInRange(range).replaceAll("    ", "  ") }] });
    editor.getModel().setEOL(0) })</script>`;

const EDITORS = {
  "Monaco with EditContext and a formatter": monaco(true),
  "Monaco with a textarea": monaco(false),
  Ace: `${BOX}${load("ace-builds/src-min-noconflict/ace.js", "ace-builds/src-min-noconflict/mode-python.js")}
    <script>editor = ace.edit(box, { value: "old text", mode: "ace/mode/python" })</script>`,
  "CodeMirror 5": `${BOX}${load(...["lib/codemirror.css", "lib/codemirror.js", "mode/python/python.js", "addon/edit/closebrackets.js"].map((path) => `codemirror-5/${path}`))}
    <script>editor = CodeMirror(box, { value: "old text", mode: "python", autoCloseBrackets: true })</script>`,
};
const CODE = `def greet(names):\n    for name in names:\n        print(f"Grüß {name}", [1, (2)], '🙂')\n\n\ttabbed = {\n"a": 1}\n`;

describe.concurrent("code editors", () => {
  test.each(Object.entries(EDITORS))("%s has a ref, and takes code exactly", async (_, html) => {
    await using page = await visit(html);
    await page.call("wait", { text: "old text" });
    const refs = [...(await page.snapshot()).matchAll(/\[(e\d+)\] textbox.*/g)];
    expect(refs.map(([line]) => line)).toEqual([expect.stringContaining("(code editor)")]);
    for (const value of [CODE, CODE.repeat(200), "", "x = ("]) {
      expect(await page.fill(refs[0][1], value)).toStartWith("Filled");
      expect(await page.evaluate("editor.getValue()")).toBe(value);
    }
    await page.fill(refs[0][1], "if b:\n    c = 3");
    await page.press("Control+Home");
    await page.call("type", { text: "a = 1\n" });
    expect(await page.snapshot()).toMatch(/\n\[e\d+\] textbox.*\na = 1\nif b:\n {4}c = 3\n\[e\d+\] button/);
    const shown = await page.fill("css=#box", 'key = "{{secret:key}}"');
    expect(await page.evaluate("editor.getValue().length")).toBe(20);
    expect(shown + (await page.snapshot())).not.toMatch(/Tr0ub|dor&/);
    await page.evaluate(
      "editor.updateOptions ? editor.updateOptions({ readOnly: true }) : editor.setOption('readOnly', true)",
    );
    expect(await page.refusal("fill", { target: refs[0][1], value: "new" })).toMatch(/read-only|did not keep/);
  });
});

describe.concurrent("keys", () => {
  test("xterm.js gets exactly what is filled or typed", async () => {
    await using page = await visit(`${BOX}${load("@xterm/xterm/css/xterm.css", "@xterm/xterm/lib/xterm.js")}<script>
      sent = ""; const terminal = new Terminal({ rows: 8 }); terminal.open(box);
      terminal.onData((data) => { sent += data; terminal.write(data.replaceAll("\\r", "\\r\\n")) })</script>`);
    expect(await page.fill(page.ref('textbox "Terminal input"'), "touch T1")).toMatch(
      /^Typed "touch T1" .* could not read it back/,
    );
    await page.press("Enter");
    await page.call("type", { text: 'echo "Zoë 🙂" | wc -c > ~/A_1\n' });
    expect(await page.evaluate("sent")).toBe('touch T1\recho "Zoë 🙂" | wc -c > ~/A_1\r');
    expect(await page.snapshot()).toContain("(terminal)\ntouch T1\necho ");
    await page.evaluate("sent = ''");
    const shown = await page.call("type", { text: "{{secret:key}}\n" });
    expect(await page.evaluate("[...sent].reverse().join('')")).toBe("\rx3&rod4bu0rT");
    expect(shown + (await page.snapshot())).not.toContain("Tr0ub");
  });

  test("type sends real keys to a canvas, and a click holds its modifiers", async () => {
    await using page = await visit(`<canvas tabindex="0" onkeydown="got([event.key, event.isTrusted].join())"></canvas>
      <button onclick="got([event.ctrlKey, event.shiftKey, event.altKey].join())">Row</button>`);
    await page.click("css=canvas");
    await page.call("type", { text: "a B\t" });
    expect(await page.call("click", { target: "Row", modifiers: ["Control", "shift"] })).toContain(
      "with Control+shift held",
    );
    await page.click("Row");
    expect(await page.log()).toEqual([
      "a,true",
      " ,true",
      "B,true",
      "Tab,true",
      "true,true,false",
      "false,false,false",
    ]);
    expect(await page.refusal("click", { target: "Row", modifiers: ["v"] })).toContain("not one of Alt, Control");
  });

  test("a page's copy button writes to its context's clipboard, and to no other", async () => {
    const html = `<input id="to" aria-label="To"><input id="from" value="selected" aria-label="From">
      <button onclick="navigator.clipboard.writeText('text').then(() => got('ok'))">Text</button>
      <button onclick="navigator.clipboard.write([new ClipboardItem({ 'text/plain': new Blob(['item'], { type: 'text/plain' }) })])">Item</button>
      <button onclick="from.select(); got(document.execCommand('copy'))">Selection</button>
      <button onclick="document.oncopy = (e) => { e.clipboardData.setData('text/plain', 'event'); e.preventDefault() }; document.execCommand('copy')">Event</button>
      <button onclick="navigator.clipboard.readText().then(got, () => got('refused'))">Read</button>`;
    await using page = await visit(html);
    await using other = await visit(html);
    for (const [button, text] of Object.entries({
      Text: "text",
      Item: "item",
      Selection: "selected",
      Event: "event",
    })) {
      expect(await page.click(button)).toContain(`The page copied "${text}"`);
      await page.fill("To", "");
      await page.press("Control+v");
      expect(await page.evaluate("to.value")).toBe(text);
    }
    expect(await page.log()).toEqual(["ok", true]);
    await other.click("Read");
    expect(await other.refusal("press", { key: "Control+v", target: "To" })).toContain("Nothing has been copied");
    expect(await other.log()).toEqual(["refused"]);
  });
});
