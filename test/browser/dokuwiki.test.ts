import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { hasWiki, startWiki } from "../support/dokuwiki.ts";
import { refOf, startRig } from "./rig.ts";

const rig = hasWiki ? await startRig() : undefined;

test.skipIf(!rig)("DokuWiki: log in, create and edit a page, upload, search and export", async () => {
  using wiki = await startWiki();
  const page = rig.connect();
  await page.call("open", { url: `${wiki.url}/doku.php?id=tea` });
  await page.click("Log In");
  await page.fill("Username", "ada");
  await page.fill("Password", "engine");
  await page.click("Remember me");
  expect(await page.click('button "Log In"')).toContain("Logged in as");

  const editor = await page.click("Create this page");
  await page.fill(refOf(editor, "textbox", "wikitext"), "====== Tea ======\n\nOolong is half oxidised.");
  await page.fill("Edit summary", "first");
  expect(await page.click("Preview")).toContain("# Tea");
  expect(await page.click("Save")).toContain("Oolong is half oxidised.");

  await page.click("Edit this page");
  await page.fill("wikitext", "====== Tea ======\n\nOolong and ");
  await page.click("Bold Text");
  expect(await page.click("Sitemap")).toContain("leave-page warning");
  await page.call("dialog", { accept: false });
  await page.click("Save");
  expect(readFileSync(`${wiki.dir}/pages/tea.txt`, "utf8")).toBe("====== Tea ======\n\nOolong and **Bold Text**");

  await page.call("pdf");
  await page.click("Media Manager");
  await page.click('link "Upload"');
  await page.call("upload", { target: "Select files...", files: "page.pdf" });
  expect(await page.click('button "Upload"')).toContain('link "page.pdf"');
  expect(readFileSync(`${wiki.dir}/media/page.pdf`, "latin1")).toStartWith("%PDF");

  expect(await page.fill("Search", "tea")).toContain("Matching pagenames");
  await page.fill("Search", "oolong");
  expect(await page.press("Enter")).toContain("1 Hits");
  expect(await page.call("open", { url: `${wiki.url}/doku.php?id=tea&do=export_raw` })).toContain(
    'Downloaded "tea.txt"',
  );
});
