import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { newContext } from "./support.ts";

const site = startSite({
  "/": `<title>Start</title><a href="/help" target="_blank">Help</a> <button onclick="window.open('/consent')">Sign in</button>
    <p id="who"></p><script>onmessage = ({ data }) => who.append(data)</script>`,
  "/more": `<a href="/help" target="side">One</a> <a href="/consent" target="side">Two</a>
    <button onclick="window.open('/asker')">Ask</button><script>onmessage = () => document.body.append(alert("Heard") ?? confirm("Stay?"))</script>`,
  "/asker": `<button onclick="opener.postMessage(1)">Tell</button> <button onclick="confirm('Sure?')">Confirm</button>`,
  "/draft": `<input aria-label="Note"><script>onbeforeunload = (event) => event.preventDefault()</script>`,
  "/help": "<title>Help</title><p>Some help</p>",
  "/consent": `<button onclick="opener.postMessage('Signed in'); window.close()">Allow</button>`,
});
const errand = await startErrand({ MAX_TABS: 2 });
afterAll(() => Promise.all([errand.stop(), site.stop()]));

async function atStart(path = "/") {
  const call = newContext(errand);
  await call("browser.open", { url: site.url + path });
  return call.text;
}

test("a new tab becomes current, and tabs are listed, selected and closed by number", async () => {
  const call = await atStart();
  expect(await call("browser.click", { target: "Help" })).toMatch(/new tab opened \(tab 2\).*Some help/s);
  expect(await call("browser.tabs")).toBe(
    `2 tabs are open.\n1. "Start" ${site.url}/\n2. "Help" ${site.url}/help (current)`,
  );
  expect(await call("browser.tabs", { select: 1 })).toMatch(/^Switched to tab 1.*Sign in/s);
  expect(await call("browser.tabs", { close: 1 })).toMatch(/^Closed tab 1.*Some help/s);
  await expect(call("browser.tabs", { select: 2 })).rejects.toThrow("There is no tab 2");
  await call("browser.tabs", { close: 1 });
  expect(await call("browser.open", { url: site.url })).toContain("Sign in");
});

test("when a popup closes itself, its opener is current again", async () => {
  const call = await atStart();
  await call("browser.click", { target: "Sign in" });
  expect(await call("browser.click", { target: "Allow" })).toMatch(/tab 1 is current again.*Signed in/s);
});

test("past the limit a tab is refused, by name of the setting, and one that does not load takes no place", async () => {
  const call = await atStart();
  await expect(call("browser.tabs", { open: "file:///dev/null" })).rejects.toThrow("refused");
  expect(await call("browser.tabs", { open: site.url })).toStartWith("Opened");
  expect(await call("browser.click", { target: "Help" })).toMatch(/blocked.*ERRAND_MAX_TABS/);
  await expect(call("browser.tabs", { open: site.url })).rejects.toThrow("ERRAND_MAX_TABS");
});

test("a link that names an open tab as its target makes that tab current", async () => {
  const call = await atStart("/more");
  await call("browser.click", { target: "One" });
  await call("browser.tabs", { select: 1 });
  expect(await call("browser.click", { target: "Two" })).toMatch(
    /Tab 2 was sent to another page, and is now current.*Allow/s,
  );
});

test("a dialog in a tab that is not current holds up nothing, and is reported", async () => {
  const call = await atStart("/more");
  await call("browser.click", { target: "Ask" });
  let said = await call("browser.click", { target: "Tell" });
  await until(async () => {
    said += await call("browser.snapshot");
    return /In tab 1: .*"Heard"/.test(said) && /"Stay\?", and was dismissed/.test(said);
  });
  await call("browser.click", { target: "Confirm" });
  expect(await call("browser.tabs", { select: 1 })).toMatch(/"Sure\?", and was dismissed.*false/s);
});

test("a tab with unsaved changes closes only once its warning is accepted", async () => {
  const call = await atStart();
  await call("browser.tabs", { open: `${site.url}/draft` });
  await call("browser.click", { target: "Note" });
  expect(await call("browser.tabs", { close: 2 })).toMatch(/^Tab 2 is still open.*unsaved changes/s);
  await call("browser.dialog", { accept: true });
  await until(async () => (await call("browser.tabs")).startsWith("1 tab is open"));
});
