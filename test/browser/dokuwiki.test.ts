import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { tempDir } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { refOf, startRig } from "./rig.ts";

// Needs Debian's `dokuwiki` and `php-cli` packages, which `scripts/setup --tests` installs for root.
const WIKI = "/usr/share/dokuwiki";
const FOLDERS = [
  "pages",
  "attic",
  "media",
  "media_attic",
  "media_meta",
  "meta",
  "cache",
  "index",
  "locks",
  "tmp",
  "log",
];

async function startWiki() {
  const dir = tempDir({
    "acl.auth.php": "* @ALL 1\n* @user 16\n",
    "users.auth.php": `ada:${Bun.MD5.hash("engine", "hex")}:Ada:ada@wiki.example:user\n`,
  });
  for (const folder of FOLDERS) mkdirSync(`${dir}/${folder}`);
  writeFileSync(`${dir}/first.php`, `<?php define('DOKU_CONF', '${dir}/');`);
  writeFileSync(
    `${dir}/local.php`,
    `<?php $conf['savedir'] = '${dir}'; $conf['useacl'] = 1; $conf['updatecheck'] = 0; $conf['dnslookups'] = 0;`,
  );
  const php = Bun.spawn(["php", "-d", `auto_prepend_file=${dir}/first.php`, "-S", "127.0.0.1:0", "-t", WIKI], {
    stderr: Bun.file(`${dir}/log.txt`),
  });
  const [url] = await until(() => /http:\/\/127.0.0.1:\d+/.exec(readFileSync(`${dir}/log.txt`, "utf8")));
  return { url, dir, [Symbol.dispose]: () => php.kill() };
}

const rig = existsSync(WIKI) && Bun.which("php") ? await startRig() : undefined;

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
