import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { TOTP } from "otpauth";
import { isSameValue } from "../../src/browser/page/actions/same-value.ts";
import { runTask } from "../runners/tasks.ts";
import { slow, startRig } from "./rig.ts";

const SEED = "JBSWY3DPEHPK3PXP";
const entry = (name, fields) => `[${name}]\n${fields}\ndomains = ["127.0.0.1"]\n`;
const secrets = [
  entry("pin", "value = '739184'"),
  entry("born", "value = '1987'"),
  entry("x", `totp = '${SEED}'`),
  entry("town", "value = 'Ludwigslust'"),
];
const { errand, visit } = await startRig(
  { SECRETS_FILE: "secrets.toml" },
  { files: { "secrets.toml": secrets.join("") } },
);

describe("the meaning of a value", () => {
  test.each([
    ["2025550147", "(202) 555-0147"],
    ["2025550147", "202.555.0147"],
    ["202-555-0147", "+1 (202) 555-0147"],
    ["02079460958", "+44 20 7946 0958"],
    ["+1 202 555 0147", "(202) 555-0147"],
    ["4242424242424242", "4242 4242 4242 4242"],
    ["de89370400440532013000", "DE89 3704 0044 0532 0130 00"],
    ["sw1a1aa", "SW1A 1AA"],
    ["0042", "INV-0042"],
    ["1500", "$1,500.00"],
    ["1500", "1.500 €"],
    ["1,5", "1.5"],
    ["12.5", "12,50 €"],
    ["$20", "20.00"],
    ["12", "12 kg"],
    ["-3", "−3.0"],
    ["5", "05"],
    [".5", "0.50"],
    ["1/2/2030", "01/02/2030"],
    ["12312030", "12/31/2030"],
    ["2031-02-03", "Feb 3, 2031"],
    ["2031-02-03", "03.02.2031"],
    ["12/2030", "12 / 30"],
    ["21:30", "9:30 PM"],
    ["12-34-56", "123456"],
    ["ada  lovelace", "Ada Lovelace"],
    ["my post", "my-post"],
    ["example.com", "https://example.com/"],
    ["", "+1 (___) ___-____"],
    ["12345678909", "123.456.789-09"],
  ])("%j shown as %j is kept", (text, shown) => expect(isSameValue(text, shown)).toBe(true));

  test.each([
    ["1,5", "15"],
    ["12.5", "125"],
    ["1500", "$15.00"],
    ["15", "0.15"],
    ["1234", "12,34"],
    ["1.5", "1,500"],
    ["1500", "1.500"],
    ["12.345", "12.35"],
    ["-5", "5"],
    ["5", "-5"],
    ["5", "50"],
    ["5", "15"],
    ["5k", "5"],
    ["1.5 kg", "15 kg"],
    ["1,234.56", "1,23"],
    ["01234", "1234"],
    ["2025550147", "(202) 555-014_"],
    ["12025550147", "(120) 255-5014"],
    ["1/2/2030", "12/20/30"],
    ["2031-02-03", "20/31/0203"],
    ["03/04/2030", "04/03/2030"],
    ["12/2030", "12/20"],
    ["9:30", "93:0"],
    ["9:30 pm", "9:30"],
    ["1/2", "12"],
    ["10.0.1.11", "10.0.11.1"],
    ["a.b@c.de", "ab@c.de"],
    ["O'Brien", "OBrien"],
    ["Zoë", "Zo"],
    ["C++", "C"],
    ["new", "oldnew"],
    ["Par", "Paris"],
    ["x", ""],
    ["", "0.50"],
    ["12345678901234567890", "12345678901234567000"],
  ])("%j shown as %j is changed", (text, shown) => expect(isSameValue(text, shown)).toBe(false));

  test("an amount is kept in any locale's format, and never when it is another amount", () => {
    const locale = fc.constantFrom("en-US", "en-IN", "de-DE", "de-CH", "fr-FR", "pt-BR", "sv-SE", "ja-JP");
    const style = fc.constantFrom(
      {},
      { minimumFractionDigits: 2 },
      { useGrouping: false },
      { style: "currency", currency: "EUR" },
    );
    const cents = fc.integer({ min: -1e9, max: 1e9 }).filter(Boolean);
    const damage = fc.constantFrom(
      (n) => n * 10,
      (n) => n * 100,
      (n) => n * 1000,
      (n) => Math.trunc(n / 100),
      (n) => -n,
      (n) => n + 1,
    );
    const property = fc.property(cents, locale, style, damage, (amount, lang, options, change) => {
      const format = (value) => (value / 100).toLocaleString(lang, options);
      const context = { decimalComma: (1.5).toLocaleString(lang).includes(",") };
      for (const text of [String(amount / 100), (amount / 100).toLocaleString(lang)]) {
        expect(isSameValue(text, format(amount), context)).toBe(true);
        expect(isSameValue(text, format(change(amount)), context)).toBe(false);
      }
    });
    fc.assert(property, { seed: 16, numRuns: 3000 });
  });

  test("an identifier is kept under any mask, and never when the mask cuts or alters it", () => {
    const digits = fc.stringMatching(/^[2-9]\d{6,15}$/);
    const marks = fc.array(fc.constantFrom("", "", "", " ", "-", "/", ") "), { minLength: 16, maxLength: 16 });
    const property = fc.property(digits, marks, fc.nat(6), (text, between, at) => {
      const mask = (value) => [...value].map((digit, index) => (index ? between[index] : "") + digit).join("");
      expect(isSameValue(text, mask(text))).toBe(true);
      expect(isSameValue(text, mask(text.slice(0, -1)))).toBe(false);
      expect(isSameValue(text, mask([...text].with(at, String((Number(text[at]) + 1) % 10)).join("")))).toBe(false);
    });
    fc.assert(property, { seed: 16, numRuns: 1000 });
  });
});

describe.concurrent("filling", () => {
  test("real mask libraries: formatting passes, and a change of meaning fails", async () => {
    const { outputs } = await Bun.build({
      entrypoints: [`${import.meta.dir}/apps/masks.jsx`],
      define: { "process.env.NODE_ENV": '"production"' },
    });
    await using page = await visit('<div id="app"></div><script type="module" src="/app.js"></script>', {
      "/app.js": () => new Response(outputs[0]),
    });
    const held = (name) => page.evaluate(`document.querySelector('[aria-label="${name}"]').value`);
    for (const [name, value, shown] of [
      ["imask phone", "2025550147", "+1 (202) 555-0147"],
      ["imask euros", "1234,5", "1.234,5"],
      ["imask whole", "1500", "1,500"],
      ["inputmask phone", "202-555-0147", "(202) 555-0147"],
      ["inputmask dollars", "1234.5", "$ 1,234.50"],
      ["inputmask date", "02/03/2031", "02/03/2031"],
      ["cleave card", "4242424242424242", "4242 4242 4242 4242"],
      ["cleave date", "12312030", "12/31/2030"],
      ["cleave number", "1234567.89", "1,234,567.89"],
      ["autonumeric dollars", "1234.5", "$1,234.5"],
      ["react dollars", "1234.5", "$1,234.50"],
      ["react phone", "2025550147", "(202) 555-0147"],
    ]) {
      expect(await page.fill(name, value)).toStartWith("Filled");
      expect(await held(name)).toStartWith(shown);
    }
    for (const [target, value] of [
      ["imask phone", "2025550147123"],
      ["imask euros", "12.5"],
      ["inputmask phone", "12025550147"],
      ["inputmask date", "2031-02-03"],
      ["cleave number", "1,5"],
      ["cleave date", "13/40/2030"],
      ["autonumeric dollars", "1.239"],
      ["react dollars", "1.239"],
    ]) {
      expect(await page.refusal("fill", { target, value })).toContain("did not keep the value");
    }
    for (const name of ["imask whole", "inputmask dollars", "cleave number", "autonumeric dollars", "react dollars"]) {
      await page.fill(name, "{{secret:pin}}");
      expect(
        await page.evaluate(`document.querySelector('[aria-label="${name}"]').value.replace(/[^\\d.]/g, "") - 1`),
      ).toBe(739183);
    }
    await page.fill("otp", "{{secret:pin}}");
    expect(await page.evaluate("log[0] - 1")).toBe(739183);
    expect(
      (await page.snapshot())
        .split('"otp"')
        .join("")
        .replace(/\[e\d+\]|value="[^"]*"/g, "")
        .split("react phone")[1],
    ).not.toMatch(/[739184]/);
  });

  test("a decimal comma in a number field, and a mask that counts cents, fail the task", async () => {
    await using page =
      await visit(`<form action="/order"><input type="number" step="0.1" name="d" aria-label="Diameter">
      <input name="p" aria-label="Price" oninput="value = (value.replace(/\\D/g, '') / 100).toFixed(2)">
      <input aria-label="Weight" onkeydown="return event.key !== ','"><button>Order</button></form>`);
    for (const [step, shown] of [
      ['fill Diameter with "1,5"', "15"],
      ["fill Price with 1500", "15.00"],
      ['fill Weight with "2,5"', "25"],
    ]) {
      const task = await runTask(errand, `open ${page.site.url}, ${step}, click Order`);
      expect(task).toMatchObject({ status: "failed", error: expect.stringContaining(`now holds "${shown}"`) });
    }
    expect(page.site.requests.map(({ path }) => path)).not.toContain("/order");
  });

  test("a fill that cannot be read back does not claim to have been", async () => {
    await using page = await visit(
      `<input aria-label="Gone" oninput="this.remove()"><input aria-label="Jump" oninput="location = '/next'">`,
      { "/next": "Next" },
    );
    for (const name of ["Gone", "Jump"])
      expect(await page.fill(name, "x")).toStartWith(`Typed "x" into textbox "${name}", but could not read it back.`);
  });
});

describe.concurrent("a later change", () => {
  const form = (field, more = "") =>
    `<form action="/order"><input id="q" name="q" aria-label="Amount" ${field}>${more}<button>Order</button></form>`;
  const orders = (page) => page.site.requests.filter(({ path }) => path === "/order").map(({ url }) => url.search);

  test.each([
    ["on blur", form('onblur="value = Math.round(value)"'), "click Order"],
    ["on change, at Enter", form('onchange="value = Math.round(value)" oninput="0"'), "press Enter"],
    ["on blur, at Tab", form('onblur="value = 0"'), "press Tab, click Order"],
    ["by another field", form("", '<input aria-label="Unit" oninput="q.value = 1">'), "fill Unit with kg, click Order"],
    [
      "by a list",
      form("", '<select aria-label="Unit" onchange="form.reset()"><option>g<option>kg</select>'),
      "select kg in Unit, click Order",
    ],
    [
      "by a checkbox",
      form("", '<label><input type="checkbox" onclick="q.value = 1">Gift</label>'),
      "click Gift, click Order",
    ],
    [
      "by a late timer",
      form(`oninput="setTimeout(() => { value = ''; note.innerText = 'Later' }, 1500)"`, '<p id="note"></p>'),
      "wait for Later, click Order",
    ],
  ])("%s fails the task before the form is sent", async (_, html, steps) => {
    await using page = await visit(html, { "/order": "Thanks" });
    const task = await runTask(errand, `open ${page.site.url}, fill Amount with 2.5, ${steps}`);
    expect(task).toMatchObject({ status: "failed", error: expect.stringContaining("did not keep the value") });
    expect(orders(page)).toEqual([]);
  });

  test("a direct caller is told, and may then send it as it is", async () => {
    await using page = await visit(form('onblur="value = 3"'), { "/order": "Thanks" });
    await page.fill("Amount", "2.5");
    const { value, error } = await page.send("click", { target: "Order" });
    expect(error ?? value).toMatch(/now holds "3".*was stopped/s);
    await page.click("Order");
    expect(orders(page)).toEqual(["?q=3"]);
  });

  test.each([
    ["formatting on blur", form(`onblur="value = '$' + (+value).toFixed(2)"`), "click Order"],
    [
      "a reset after sending",
      `<form onsubmit="event.preventDefault(); fetch('/order').then(() => reset())"><input aria-label="Amount"><button>Order</button></form>`,
      "press Enter",
    ],
    [
      "a wizard's next question",
      form("", `<label><input type="radio" onclick="q.value = ''; q.ariaLabel = 'City'">Yes</label>`),
      "click Yes, click Order",
    ],
    ["a stepper", form("", '<b style="cursor:pointer" onmousedown="q.value++">More</b>'), "click More, click Order"],
    [
      "a suggestion",
      form("", '<ul role="listbox"><li role="option" onclick="q.value = 250">Large</ul>'),
      "click Large, click Order",
    ],
    ["the caller's own keys", form(""), "press Backspace, type 7, click Order"],
    [
      "a tag that is made on blur",
      `<form action="/order"><div><span id="t"></span><input aria-label="Amount" onblur="t.innerText = value; value = ''"></div><button>Order</button></form>`,
      "click Order",
    ],
  ])("%s is no failure", async (_, html, steps) => {
    await using page = await visit(html, { "/order": slow(50, "Thanks") });
    expect(await runTask(errand, `open ${page.site.url}, fill Amount with 2.5, ${steps}`)).toMatchObject({
      status: "succeeded",
    });
    expect(orders(page)).toHaveLength(1);
  });
});

describe.concurrent("a code in boxes", () => {
  const next = "this.parentNode.nextSibling?.firstChild.focus()";
  const boxes = (attributes, script = "") =>
    `<div id="g">${[1, 2, 3, 4, 5, 6].map((at) => `<span><input id="b${at}" ${attributes}></span>`).join("")}</div><script>${script}</script>`;
  const KINDS = {
    "on input, with no maxlength": boxes(`oninput="value = value.slice(-1); ${next}"`),
    "on key up": boxes(`maxlength="1" onkeyup="${next}"`),
    "on key down": boxes(
      `onkeydown="if (/^\\d$/.test(event.key)) { event.preventDefault(); value = event.key; ${next} }"`,
    ),
    "on a timer": boxes(`oninput="setTimeout(() => ${next}, 60)"`),
    never: boxes('type="tel" oninput="value = value[0]"'),
    "by being drawn anew": boxes(
      "",
      `g.oninput = ({ target }) => { const values = [...g.querySelectorAll("input")].map((box) => box.value); g.innerHTML += "";
      g.querySelectorAll("input").forEach((box, at) => (box.value = values[at])); document.getElementById("b" + (+target.id[1] + 1))?.focus() }`,
    ),
  };
  const held = (page) => page.evaluate("[...g.querySelectorAll('input')].map((box) => box.value).join()");

  test.each(Object.entries(KINDS))("that advance %s", async (_, html) => {
    await using page = await visit(html);
    expect(await page.fill("css=#b1", "120 456")).toStartWith("Filled");
    expect(await held(page)).toBe("1,2,0,4,5,6");
    await page.call("open", { url: page.site.url });
    const shown = (await page.fill("css=#b1", "{{secret:pin}}")) + (await page.snapshot()) + (await page.call("read"));
    expect(await held(page)).toBe("7,3,9,1,8,4");
    expect(shown).not.toMatch(/value=|^\W*[739184]\W*$/m);
    await page.call("open", { url: page.site.url });
    await page.click("css=#b1");
    expect(await page.call("type", { text: "{{secret:pin}}" })).not.toContain("value=");
    expect(await held(page)).toBe("7,3,9,1,8,4");
  });

  test("a TOTP code, which the page checks and clears by itself", async () => {
    const script = `b6.addEventListener("input", () => { const all = [...g.querySelectorAll("input")];
      got(all.map((box) => box.value).join("")); for (const box of all) box.value = "" })`;
    await using page = await visit(boxes(`oninput="${next}"`, script));
    expect(await page.fill("css=#b1", "{{secret:x:totp}}")).toContain("{{secret:x:totp}}");
    const [token] = await page.evaluate("log.map((code) => [...code].join('|||'))");
    expect(new TOTP({ secret: SEED }).validate({ token: token.replaceAll("|", "") })).not.toBeNull();
  });

  test("a field before the boxes keeps its own value, and a secret that does not fit shows no digit", async () => {
    const deal = "[...value].forEach((digit, at) => g.children[at] && (g.children[at].value = digit))";
    await using page = await visit(
      `<input id="n" aria-label="Name"><span id="g">${`<input aria-label="Digit" oninput="${deal}">`.repeat(4)}</span>`,
    );
    await page.fill("Name", "Anna");
    expect([await page.evaluate("n.value"), await held(page)]).toEqual(["Anna", ",,,"]);
    const error = await page.refusal("fill", { target: '"Digit" #1', value: "{{secret:pin}}" });
    expect(error).toContain("now holds something else");
    expect(error).not.toMatch(/value="\d/);
  });

  test("groups of four share a card number, and like fields that are no boxes do not", async () => {
    await using page = await visit(
      `<p id="g">${'<input maxlength="4" aria-label="Card">'.repeat(4)}</p><p id="q">${'<input size="2" aria-label="Qty">'.repeat(4)}</p>`,
    );
    await page.fill('"Card" #1', "1111 2222 3333 4444");
    await page.fill('"Qty" #1', "1000");
    expect(await held(page)).toBe("1111,2222,3333,4444");
    expect(await page.evaluate("[...q.children].map((box) => box.value).join()")).toBe("1000,,,");
  });
});

describe.concurrent("secrets in select and type", () => {
  const years = Array.from({ length: 9 }, (_, at) => `<option>${1983 + at}`).join("");
  const FORM = `<select aria-label="Born" onchange="got(value * 2)">${years}</select><input aria-label="Word" oninput="got(value.length)">
    <input role="combobox" aria-label="Town" aria-controls="l" oninput="l.innerHTML = value === 'Ludwigslust' ? '<p role=option>' + value : ''">
    <div id="l" role="listbox" onclick="got(innerText.length); innerHTML = ''"></div>`;

  test("reach their own site, and show nowhere", async () => {
    await using page = await visit(FORM);
    const shown = [await page.select("Born", "{{secret:born}}"), await page.select("Town", "{{secret:town}}")];
    await page.click("Word");
    shown.push(await page.call("type", { text: "{{secret:born}}" }), await page.snapshot());
    expect(await page.log()).toEqual([3974, 11, 1, 2, 3, 4]);
    expect(shown.join()).not.toMatch(/198[678]|Ludwig/);
    expect(await page.refusal("select", { target: "Born", value: "{{secret:pin}}" })).toEndWith(
      "no enabled option for that secret.",
    );
  });

  test("never reach another site's frame", async () => {
    await using page = await visit('<iframe src="OTHER/form"></iframe>', { "/form": FORM });
    expect(await page.refusal("select", { target: "Born", value: "{{secret:born}}" })).toContain(
      "may be typed only on",
    );
    await page.click("Word");
    expect(await page.refusal("type", { text: "{{secret:born}}" })).toContain("may be typed only on");
    expect(await page.log()).toEqual([]);
  });
});
