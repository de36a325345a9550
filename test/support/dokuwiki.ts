import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { tempDir } from "./errand.ts";
import { until } from "./wait.ts";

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

export const hasWiki = existsSync(WIKI) && Bun.which("php") !== null;

/** A wiki of its own, with the user ada and the password engine. */
export async function startWiki() {
  const dir = tempDir({
    "acl.auth.php": "* @ALL 1\n* @user 16\n",
    "users.auth.php": `ada:${Bun.MD5.hash("engine", "hex")}:Ada:ada@wiki.example:user\n`,
  });
  for (const folder of FOLDERS) mkdirSync(`${dir}/${folder}`);
  writeFileSync(`${dir}/first.php`, `<?php define('DOKU_CONF', '${dir}/');`);
  writeFileSync(
    `${dir}/local.php`,
    `<?php $conf['savedir'] = '${dir}'; $conf['useacl'] = 1; $conf['updatecheck'] = 0; $conf['dnslookups'] = 0;
    $conf['disableactions'] = 'profile_delete';`,
  );
  const php = Bun.spawn(["php", "-d", `auto_prepend_file=${dir}/first.php`, "-S", "127.0.0.1:0", "-t", WIKI], {
    stderr: Bun.file(`${dir}/log.txt`),
  });
  const [url] = await until(() => /http:\/\/127.0.0.1:\d+/.exec(readFileSync(`${dir}/log.txt`, "utf8")));
  return { url, dir, [Symbol.dispose]: () => php.kill() };
}
