import { expect, test } from "bun:test";
import { refOf, slow, startRig } from "./rig.ts";

const { visit } = await startRig();

test("fill replaces the value with trusted input, and the server gets it", async () => {
  await using page = await visit(
    `<form method="post" action="/sent" oninput="event.isTrusted || got(event.target.name)">
    <table><tr><td>Name<td><input name="name" value="old"></table><textarea name="note" placeholder="Note">old</textarea>
    <input name="mail" type="email" aria-label="Mail" value="a@b.c"><input name="n" type="number" step="any" aria-label="Count" value="3">
    <input name="gone" aria-label="Gone" value="old"><input name="day" type="date" aria-label="Day"><input name="vol" type="range" aria-label="Volume">
    <input name="lazy" aria-label="Lazy" readonly onfocus="readOnly = false"><button>Send</button></form>`,
    { "/sent": "Thanks" },
  );
  const values = {
    Name: 'Zoë 東京 🙂 <b>"x"',
    Note: "one\n  two",
    Mail: "ada@example.com",
    Count: "-1.5",
    Gone: "",
    Day: "2031-02-03",
    Volume: "70",
    Lazy: "z",
  };
  for (const [name, value] of Object.entries(values)) await page.fill(name, value);
  expect(await page.log()).toEqual(["day", "vol"]);
  expect(await page.press("Enter")).toContain("Thanks");
  const sent = new URLSearchParams(page.site.requests.find(({ path }) => path === "/sent").body);
  expect([...sent.values()]).toEqual(Object.values({ ...values, Note: "one\r\n  two" }));
});

test("fill says when a field did not take the value", async () => {
  await using page =
    await visit(`<input aria-label="Short" maxlength="3"><input aria-label="Count" type="number"><input aria-label="Day" type="date">
    <input aria-label="Fixed" readonly><input aria-label="Undone" oninput="setTimeout(() => (value = 'mine'), 50)"><input type="range" aria-label="Volume"><button onclick="got(1)">Go</button>`);
  const refusal = (target, value) => page.refusal("fill", { target, value });
  expect(await refusal("Short", "abcdef")).toMatch(/at most 3 characters.*now holds "abc"/s);
  expect(await refusal("Count", "many")).toContain('now holds ""');
  expect(await refusal("Day", "3 May")).toContain("such as 2030-12-31");
  expect(await refusal("Fixed", "x")).toContain("read-only");
  expect(await refusal("Undone", "yours")).toContain('now holds "mine"');
  expect(await refusal("Volume", "500")).toContain("from 0 to 100");
  expect(await refusal("Go", "x")).toContain("not a text field");
  expect(await page.log()).toEqual([]);
});

test("a form that the browser will not send says why", async () => {
  await using page = await visit(
    '<form><input type="email" aria-label="Mail" value="ada"><button>Send</button></form>',
  );
  expect(await page.click("Send")).toMatch(/The form was not sent: .*textbox "Mail": .*@/);
});

test("masks, split codes, and fields that are heard only on change", async () => {
  await using page =
    await visit(`<input id="p" aria-label="Phone"><input id="c" aria-label="Card" oninput="value = value.replace(/\\D/g, '').replace(/(.{4})(?=.)/g, '$1 ')">
    <div id="o">${'<input maxlength="1" aria-label="Digit" oninput="nextSibling?.focus()">'.repeat(4)}</div><input aria-label="Qty" onchange="got(value)">
    <script>let digits = ""; p.onkeydown = (e) => { e.preventDefault(); digits = e.key === "Backspace" ? "" : digits + e.key.replace(/\\D/g, ""); p.value = digits.replace(/^(...)/, "($1) ") }</script>`);
  expect(await page.fill("Phone", "5551234")).toContain('it now shows "(555) 1234"');
  await page.fill("Card", "4242424242424242");
  await page.fill('"Digit" #1', "9081");
  await page.fill("Qty", "5");
  expect(await page.evaluate("[digits, c.value, [...o.children].map((box) => box.value).join(), log]")).toEqual([
    "5551234",
    "4242 4242 4242 4242",
    "9,0,8,1",
    ["5"],
  ]);
});

test("a key-driven autocomplete shows its suggestions in the result", async () => {
  await using page = await visit(
    `<input id="q" aria-label="City"><ul id="u"></ul><script>let timer; document.onkeyup = () => { clearTimeout(timer);
    timer = setTimeout(async () => (u.innerHTML = '<li onmousedown="got(innerText)">' + (await (await fetch("/find?" + q.value)).text())), 300) }</script>`,
    { "/find": slow(100, "Paris") },
  );
  await page.click(refOf(await page.fill("City", "Par"), 'clickable "Paris"'));
  expect(await page.log()).toEqual(["Paris"]);
  expect(page.site.requests.at(-1).url.search).toBe("?Par");
});

test("editable regions and frames, and custom sliders", async () => {
  await using page =
    await visit(`<div id="e" contenteditable aria-label="Body"><p>old <b>text</b></p><p>more</p></div><iframe id="f"></iframe>
    <div id="s" role="slider" tabindex="0" aria-label="Heat" aria-valuenow="2" onkeydown="ariaValueNow = +ariaValueNow + (event.key === 'ArrowRight' ? 1 : -1)">o</div>
    <script>f.contentDocument.write("<body aria-label='Letter'>old"); f.contentDocument.close(); f.contentDocument.designMode = "on"</script>`);
  await page.fill(page.ref('textbox "Body"'), "First\nSecond");
  await page.fill(page.ref('textbox "Letter"'), "Dear Ada");
  await page.fill("Heat", "5");
  expect(await page.evaluate("[e.innerText.split(/\\n+/), f.contentDocument.body.innerText, s.ariaValueNow]")).toEqual([
    ["First", "Second"],
    "Dear Ada",
    "5",
  ]);
});

test("fields fed by a store, under a label, opening another, or given very many lines", async () => {
  await using page =
    await visit(`<input id="a" aria-label="Store" oninput="const typed = value; value = ''; setTimeout(() => (value = typed), 20)">
    <div style="position:relative"><input id="b" aria-label="Mail"><span style="position:absolute;inset:0" onclick="b.focus()">Your address</span></div>
    <textarea id="c" aria-label="Log"></textarea><input aria-label="Search" onfocus="v.hidden = false; d.focus()"><div id="v" hidden style="position:fixed;inset:0"><input id="d"></div>`);
  const values = { Store: "hello world", Mail: "ada", Log: "line\n".repeat(2000), Search: "shoes" };
  for (const [name, value] of Object.entries(values)) await page.fill(name, value);
  expect(await page.evaluate("[a.value, b.value, c.value, d.value]")).toEqual(Object.values(values));
});

test("a list that loads as it is scrolled, and one that ignores the choice", async () => {
  await using page = await visit(
    `<div id="l" role="listbox" aria-label="Paged" style="height:99px;overflow:auto" onclick="got(event.target.innerText)"></div><div role="listbox" aria-label="Deaf"><div role="option">Red</div></div>
    <script>let count = 0, busy; function more() { for (let i = 0; i < 20; i++) l.insertAdjacentHTML("beforeend", "<div role=option>No " + count++); busy = false } more();
    l.onscroll = () => { if (!busy && l.scrollTop + 110 > l.scrollHeight) busy = fetch("/more").then(more) }</script>`,
    { "/more": slow(250, "") },
  );
  await page.select("Paged", "No 85");
  expect(await page.log()).toEqual(["No 85"]);
  expect(await page.select("Deaf", "Red")).toContain("the page shows no sign of it");
});

test("keys and chords", async () => {
  await using page = await visit(
    `<input id="a" aria-label="A"><input id="b" aria-label="B" onkeydown="got([event.key, event.code, event.ctrlKey, event.shiftKey].join())">`,
  );
  await page.fill("A", "text");
  for (const key of ["ControlOrMeta+A", "backspace", "Shift+x", "+", "Tab", "ctrl+shift+K", "esc"])
    await page.press(key);
  expect(await page.evaluate("a.value")).toBe("X+");
  expect((await page.log()).slice(-2)).toEqual(["K,KeyK,true,true", "Escape,Escape,false,false"]);
  expect(await page.refusal("press", { key: "hello" })).toContain("is not a key");
});

test("the clipboard is each context's own, and takes no password", async () => {
  const form = '<input aria-label="From"><input type="password" aria-label="Key"><input id="to" aria-label="To">';
  await using first = await visit(form);
  await using second = await visit(form);
  for (const name of ["From", "Key"]) {
    await first.fill(name, `text of ${name}`);
    for (const key of ["Control+a", "Control+c"]) await first.press(key);
  }
  for (const key of ["Control+v", "Shift+Insert", "ctrl+shift+KeyV"]) {
    expect(await second.refusal("press", { key, target: "To" })).toContain("Nothing has been copied");
  }
  await first.call("press", { key: "Control+v", target: "To" });
  expect([await first.evaluate("to.value"), await second.evaluate("to.value")]).toEqual(["text of From", ""]);
});

test("native lists", async () => {
  const many = Array.from({ length: 300 }, (_, at) => `<option value="v${at}">Land ${at}`).join("");
  await using page =
    await visit(`<form onchange="got([...event.target.selectedOptions].map((o) => o.value).join())"><label>Country <select>${many}<option disabled>Closed</select></label>
    <select multiple aria-label="Tags"><option>a<option selected>b<option>c</select></form>`);
  expect(page.view).toContain("and 286 more");
  await page.select("Country", "land 250");
  await page.select("Country", "v7");
  await page.select("Tags", ["a", "c"]);
  expect(await page.refusal("select", { target: "Country", value: "Mars" })).toContain(
    'no option "Mars". It has "Land 0"',
  );
  expect(await page.refusal("select", { target: "Country", value: "Closed" })).toContain("is disabled");
  expect(await page.log()).toEqual(["v250", "v7", "a,c"]);
});

test("custom lists: with no roles, and filtered by a server", async () => {
  await using page = await visit(
    `<p>Green</p><div style="cursor:pointer" onclick="u.hidden = false">Colour</div><ul id="u" hidden onclick="got(event.target.localName + event.target.innerText); hidden = true"><li>Red<li>Green</ul>
    <input role="combobox" aria-label="User" aria-controls="l" oninput="fetch('/u').then((r) => r.text()).then((t) => (l.innerHTML = t))"><div id="l" role="listbox" onclick="got(event.target.innerText)"></div>`,
    { "/u": slow(100, "<div role=option>Adam</div><div role=option>Ada</div>") },
  );
  await page.select("Colour", "Green");
  await page.select("User", "Ada");
  expect(await page.refusal("select", { target: "Colour", value: "Blue" })).toContain('It shows "Red", "Green"');
  expect(await page.log()).toEqual(["liGreen", "Ada"]);
});

test("a virtual list is searched by scrolling", async () => {
  await using page =
    await visit(`<button role="combobox" aria-label="Item" onclick="l.hidden = false; draw()">Choose</button>
    <div id="l" role="listbox" hidden style="height:200px;overflow:auto" onscroll="draw()" onclick="got(event.target.innerText)"><div id="v" style="height:100000px;position:relative"></div></div>
    <script>function draw() { const first = Math.floor(l.scrollTop / 20);
      v.innerHTML = Array.from({ length: 11 }, (_, at) => '<div role="option" style="position:absolute;top:' + (first + at) * 20 + 'px">Item ' + (first + at) + "</div>").join("") }</script>`);
  await page.select(page.ref('combobox "Item"'), "Item 3210");
  expect(await page.log()).toEqual(["Item 3210"]);
});

test("uploads reach inputs, choosers and drop zones, from the workspace only", async () => {
  await using page = await visit(
    `<script>const read = async (how, [file]) => got([how, file.name, await file.text()].join())</script><a href="/note.txt" download>Get</a>
    <label>Photo <input type="file" hidden onchange="read('input', files)"></label>
    <button onclick="Object.assign(document.createElement('input'), { type: 'file', onchange() { read('chooser', this.files) } }).click()">Browse</button>
    <div ondragover="return false" ondrop="read('drop', event.dataTransfer.files); return false">Drop here</div>`,
    { "/note.txt": () => new Response("hello") },
  );
  expect(await page.click("Get")).toContain('Downloaded "note.txt"');
  expect(await page.click("Browse")).toContain("Use browser.upload");
  for (const name of ['file "Photo"', 'button "Browse"', 'dropzone "Drop here"'])
    await page.call("upload", { target: page.ref(name), files: "note.txt" });
  expect(await page.log()).toEqual(["input,note.txt,hello", "chooser,note.txt,hello", "drop,note.txt,hello"]);
  await page.refusal("upload", { target: "Photo", files: "../note.txt" });
});

test("a label leads to the widget that a person would use", async () => {
  await using page = await visit(`<body oninput="got(event.target.id)"><div><label for="to">To</label>
    <div><textarea id="to" role="combobox" tabindex="-1" style="position:absolute;opacity:0;left:-5000px"></textarea><ul><li><input id="recipient"></ul></div></div>
    <div><label for="missing" style="cursor:pointer">City</label><div><input id="city" name="address.0"></div></div>
    <div><label>Street</label><div><input id="street" aria-label="address.1"></div></div>
    <div><label for="gone">Discount</label><input id="gone" hidden><label for="price">Price</label><input id="price"></div>`);
  for (const name of ["To", "City", "Street"]) await page.fill(name, "x");
  expect(await page.refusal("fill", { target: "Discount", value: "x" })).toContain("Nothing on the page matches");
  expect(await page.log()).toEqual(["recipient", "city", "street"]);
});

test("a field that the server echoes at each key loses no letters", async () => {
  // Each echo arrives just after the next key.
  await using page = await visit(`<input id="q" aria-label="Title"><script>let echo, timer;
    q.onkeydown = () => {};
    q.oninput = () => { const sent = q.value; if (echo) q.value = echo; echo = sent;
      clearTimeout(timer); timer = setTimeout(() => { q.value = echo; echo = undefined }, 30) }</script>`);
  await page.fill("Title", "Quarterly report");
  expect(await page.evaluate("q.value")).toBe("Quarterly report");
});

test("a slider with no ARIA and no field is set by the number that it moves", async () => {
  await using page = await visit(`<div><p>Up to 80 guests: <span id="n">20</span> coming</p>
    <div id="t" style="position:relative;width:300px;height:8px"><div id="k" style="position:absolute;left:25%;width:16px;height:16px"></div></div></div>
    <script>k.onmousedown = () => {
      onmousemove = ({ x }) => { n.textContent = Math.max(0, Math.min(80, Math.round((x - t.offsetLeft) / 300 * 80))); k.style.left = n.textContent / 0.8 + "%" };
      onmouseup = () => { onmousemove = onmouseup = null; got(n.textContent) } }</script>`);
  await page.fill(page.ref("slider"), "63");
  expect(await page.log()).toEqual(["63"]);
});

test("a label is found without its link or help, and one label or legend serves a list and a text field", async () => {
  await using page = await visit(`<body oninput="got(event.target.id)">
    <p><label for="due">Due date (optional) <a href="#">Clear</a></label><input id="due"></p>
    <p><label>Real name<br><small>It is shown beside your work.</small><input id="real"></label></p>
    <fieldset><legend>Reason</legend><div><div><div><div><div><div><select id="listed"><option>Other<option>Spam</select></div>
    <div><input id="other"></div></div></div></div></div></div></fieldset>
    <fieldset><legend>Notes</legend><div><button>Bold</button><div><textarea id="text"></textarea></div></div>
    <input type="checkbox" id="own"><label for="own">Private</label></fieldset>`);
  for (const name of ["Notes", "Due date", "Real name"]) await page.fill(name, "x");
  await page.select("Reason", "Spam");
  await page.fill("Reason", "x");
  expect(await page.log()).toEqual(["text", "due", "real", "listed", "other"]);
});

test("an empty dropdown takes its label, and a nameless field is found under its heading", async () => {
  await using page =
    await visit(`<div><label>Tags</label><button class="select-button__control" style="width:200px;height:30px"></button></div>
    <section><h3>Value</h3><div><button>Text</button><div>Kept secret.<button>?</button><textarea id="v"></textarea></div></div></section>`);
  expect(page.view).toContain('combobox "Tags"');
  await page.fill('textbox in "Value"', "7");
  expect(await page.evaluate("v.value")).toBe("7");
});
