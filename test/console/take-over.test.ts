import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { launchOperatorBrowser, openConsole } from "./operator.ts";

const PASSWORD = "open sesame 42";
const SCRIPT = `export default async function run(url, ctx) {
  await ctx.call("browser.open", { url });
  if (url.endsWith("/login")) await ctx.call("browser.fill", { target: "Password", value: "{{secret:shop}}" });
  await ctx.ask("Please help", { auth: true });
  return ctx.call("browser.read", {});
}`;

const at = (left, top) => `position:fixed; left:${left}%; top:${top}%; width:20%; height:20%`;
// Wherever the page shows the secret it is red, and nothing else is. Show turns the page blue.
const LOGIN = `<style>* { font: bold 40px sans-serif } input[type=text], #echo { color: red }</style>
  <form method="post" action="/session">
    <input name="password" type="password" aria-label="Password" style="${at(0, 0)}" oninput="fetch('/length?' + value.length)">
    <button type="button" style="${at(20, 0)}" onclick="password.type = 'text'; echo.textContent = password.value;
      document.body.style.background = 'blue'">Show</button>
    <p id="echo" style="${at(60, 0)}"></p>
    <div id="piece" style="${at(0, 40)}; background: green"></div>
    <div style="${at(70, 40)}; border: dashed"></div>
  </form>
  <script>
    let dragged;
    piece.onpointerdown = () => (dragged = 0);
    onpointermove = ({ buttons }) => buttons && dragged++;
    onpointerup = ({ clientX }) => dragged > 0 && clientX > innerWidth * 0.7 && document.forms[0].submit();
  </script>`;

const site = startSite({
  "/login": LOGIN,
  "/length": "",
  "/key": `<body style="background: blue"><p style="font: bold 40px sans-serif; color: red">${PASSWORD}</p>`,
  "/session": async (request) => html((await request.formData()).get("password") === PASSWORD ? "Welcome" : "Wrong"),
  "/code": `${`<input maxlength="1" size="1">`.repeat(6)}<script>
    const boxes = [...document.querySelectorAll("input")];
    boxes[0].focus();
    oninput = ({ target }) => {
      target.nextElementSibling.focus();
      const code = boxes.map((box) => box.value).join("");
      if (code.length === 6) alert("You gave " + code);
    };</script>`,
  "/basic": (request) =>
    request.headers.get("authorization") === `Basic ${btoa("ann: p@ss%41/ ")}`
      ? "Hello Ann"
      : html("", { status: 401, headers: { "www-authenticate": 'Basic realm="wiki"' } }),
  "/hang": () => new Promise(() => {}),
  "/order": `<form method="post" action="/ordered"><button autofocus>Order</button></form>`,
  "/ordered": "Ordered",
  "/cookie": () => html("In", { headers: { "set-cookie": "in=1" } }),
  "/keys": `<script>
    document.cookie = "in=1";
    const opening = indexedDB.open("vault");
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys").put(new Blob(["key"]), "key");
  </script>`,
});
const files = {
  "run.ts": SCRIPT,
  "secrets.toml": `[shop]\nvalue = "${PASSWORD}"\ndomains = ["127.0.0.1"]`,
  "profiles/bank.json": '{"cookies": [], "origins": []}',
};
const settings = {
  HEADLESS_SCRIPT: "run.ts",
  SECRETS_FILE: "secrets.toml",
  BASE_PROFILES: "profiles",
  OFFERED_PROFILES: "bank",
};
const [errand, browser] = await Promise.all([startErrand(settings, { files }), launchOperatorBrowser()]);
afterAll(() => Promise.all([errand.stop(), browser.close(), site.stop()]));

const PHONE = { width: 390, height: 800, hasTouch: true, isMobile: true };
const requestsFor = (path) => site.requests.filter((request) => request.path === path);

/** Runs in the console: notes the colours of every picture that it is ever shown. */
function noteColours() {
  window.seen = { red: 0, blue: 0 };
  const look = ({ target: image }) => {
    if (!image.matches?.(".screen img")) return;
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, image.naturalWidth, image.naturalHeight);
    for (let at = 0; at < data.length; at += 4) {
      if (data[at] > 160 && data[at + 1] < 80 && data[at + 2] < 80) window.seen.red++;
      if (data[at] < 80 && data[at + 2] > 200) window.seen.blue++;
    }
  };
  document.addEventListener("load", look, true);
}

async function takeOver(path, viewport) {
  const operator = await openConsole(browser, errand.url);
  const { page } = operator;
  if (viewport) await page.setViewport(viewport);
  await page.waitForSelector(".top-bar");
  await page.evaluate(noteColours);
  site.requests.length = 0;
  await operator.send(site.url + path);
  await operator.sees(".result", "Please help");
  await page.waitForFunction(() => document.querySelector(".screen img")?.naturalWidth > 0);
  await operator.press("Take over");
  await page.waitForSelector(".input-layer:focus");
  await page.$eval(".screen", (screen) => screen.scrollIntoView({ block: "nearest" }));
  return Object.assign(operator, {
    /** Where the console shows this part of the page, given in hundredths of its size. */
    async point(x, y) {
      const box = await (await page.$(".input-layer")).boundingBox();
      return [box.x + (box.width * x) / 100, box.y + (box.height * y) / 100];
    },
    isAt: (ending) =>
      page.waitForFunction((end) => document.querySelector("[name=url]").value.endsWith(end), {}, ending),
    async handBack(answer) {
      await operator.press("Hand back");
      await page.waitForSelector(".input-layer", { hidden: true });
      await operator.enter("Your answer", "done");
      await operator.sees("[aria-label=Answer]", answer);
    },
  });
}

test.each([
  ["a desktop", undefined],
  ["a phone", PHONE],
])("after a secret was typed, a person on %s solves a puzzle and never sees the secret", async (_, phone) => {
  await using operator = await takeOver("/login", phone);
  const { page, point } = operator;
  await (phone ? page.touchscreen.tap(...(await point(30, 10))) : page.mouse.click(...(await point(30, 10))));
  await page.waitForFunction(() => window.seen.blue > 0);

  if (phone) {
    await page.tap(".for-touch");
    await page.waitForSelector(".for-touch[aria-pressed=true]");
    const finger = await page.touchscreen.touchStart(...(await point(10, 50)));
    for (const x of [30, 60, 80]) await finger.move(...(await point(x, 50)));
    await finger.end();
  } else {
    await page.mouse.move(...(await point(10, 50)));
    await page.mouse.down();
    await page.mouse.move(...(await point(80, 50)), { steps: 3 });
    await page.mouse.up();
  }
  await operator.isAt("/session");
  await operator.handBack("Welcome");
  expect([await page.evaluate(() => window.seen.red), operator.errors]).toEqual([0, []]);
});

test("a secret that the site shows is hidden, though this context never typed it", async () => {
  await using operator = await takeOver("/key");
  await operator.page.waitForFunction(() => window.seen.blue > 0);
  expect(await operator.page.evaluate(() => window.seen.red)).toBe(0);
});

test("a person who edits the secret's field starts from an empty one", async () => {
  await using operator = await takeOver("/login");
  await operator.page.keyboard.press("ArrowLeft");
  await operator.page.keyboard.type("x");
  await until(
    () =>
      requestsFor("/length").at(-1)?.url.search === "?1" &&
      requestsFor("/length").some(({ url }) => url.search === "?0"),
  );
  await operator.page.keyboard.press("Enter");
  expect((await until(() => requestsFor("/session")[0])).body).toBe("password=x");
});

test("a pasted code fills its six boxes, and an alert is shown", async () => {
  await using operator = await takeOver("/code");
  await operator.page.keyboard.sendCharacter("481 516");
  await operator.sees(".page-alert", "You gave 481516");
});

test("a person answers HTTP authentication", async () => {
  await using operator = await takeOver("/cookie");
  await operator.enter("Address", `${site.url}/basic`);
  await operator.type("User name", "ann");
  await operator.enter("Password", " p@ss%41/ ");
  await operator.page.waitForSelector(".http-login", { hidden: true });
  await until(() => requestsFor("/basic").some(({ headers }) => headers.has("authorization")));
  await operator.handBack("Hello Ann");
});

test("an address that never answers does not keep a person from handing back", async () => {
  await using operator = await takeOver("/cookie");
  await operator.enter("Address", `${site.url}/hang`);
  await until(() => requestsFor("/hang")[0]);
  await operator.handBack("In");
  expect(await operator.page.$(".live-view [role=alert]")).toBeNull();
});

test("on a phone there are Back, Reload and Zoom, the host is whole, and Reload sends no form again", async () => {
  await using operator = await takeOver("/order", PHONE);
  const { page } = operator;
  await page.keyboard.press("Enter");
  await operator.isAt("/ordered");
  await operator.press("Reload");
  await until(() => requestsFor("/ordered").length === 2);
  expect(requestsFor("/ordered").map(({ method }) => method)).toEqual(["POST", "GET"]);
  // The field holds this detour until the page has arrived.
  await operator.enter("Address", `${site.url}/x/../cookie`);
  await operator.isAt(`${site.url}/cookie`);
  await operator.press("Back");
  await operator.isAt("/ordered");
  expect(await operator.sees(".host")).toBe(`127.0.0.1:${site.port}`);

  await operator.press("Zoom");
  await page.waitForFunction(() => document.querySelector(".screen img").width === 1280);
  await page.$eval(".viewport", (viewport) => viewport.scrollIntoView({ block: "center" }));
  const { x, y } = await (await page.$(".viewport")).boundingBox();
  const finger = await page.touchscreen.touchStart(x + 300, y + 100);
  for (const left of [250, 100]) await finger.move(x + left, y + 100);
  await finger.end();
  await page.waitForFunction(() => document.querySelector(".viewport").scrollLeft === 200);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("Save login says Saved only of a whole login, and a context's row names its waiting task", async () => {
  await using operator = await takeOver("/order");
  await operator.enter("Profile name", "empty");
  await operator.sees(".save-profile [role=alert]", "No login was saved");
  await operator.enter("Address", `${site.url}/keys`);
  await operator.isAt("/keys");
  await operator.enter("Profile name", "bank");
  await operator.sees(".save-profile [role=alert]", "bank is taken");
  await operator.enter("Profile name", "partial");
  expect(await operator.sees(".save-profile [role=status]", "Saved in part")).toContain("IndexedDB");

  await operator.press("Contexts");
  expect(await operator.sees(".entries li", "/keys")).toMatch(/Waits for an answer.*\/order/s);
});
