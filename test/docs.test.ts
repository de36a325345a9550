import { expect, test } from "bun:test";
import { chmodSync, cpSync, existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ERRAND, ROOT, tempDir } from "./support/errand.ts";

const PAGES = [...new Bun.Glob("docs/*.md").scanSync(ROOT)];
const read = (page) => readFileSync(join(ROOT, page), "utf8");
const prose = (page) => read(page).replace(/^```.*?^```/gms, "");

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page) {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function linksOf(page) {
  return [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    page,
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

test("every link leads to a file and a heading that exist", () => {
  const links = ["README.md", "CHANGELOG.md", ...PAGES].flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  const broken = links.filter(
    ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  const listed = linksOf("README.md").map(({ file }) => file);
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual([]);
});

test("only the README names an example model, and Anthropic's SDK still lists it", () => {
  const pages = ["README.md", ...PAGES, ...new Bun.Glob("src/**/*.ts").scanSync(ROOT)];
  const named = pages.flatMap((page) =>
    [...read(page).matchAll(/anthropic\/(claude-[\w.-]+)/g)].map(([, id]) => [page, id]),
  );
  expect(named).toEqual([["README.md", expect.any(String)]]);
  const [listed] = /^export type Model = .*/m.exec(
    read("node_modules/@anthropic-ai/sdk/resources/messages/messages.d.ts"),
  );
  expect(listed).toContain(`'${named[0][1]}'`);
});

test("the guide's commands do what it says", async () => {
  const cwd = tempDir({ "bin/errand": `#!/bin/sh\nexec ${ERRAND.map(Bun.$.escape).join(" ")} "$@"\n` });
  chmodSync(join(cwd, "bin/errand"), 0o755);
  cpSync(`${ROOT}/docs/examples/hr`, cwd, { recursive: true });
  const probes = [0, 1].map(() => Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } }));
  const [site, server] = probes.map(({ port }) => port);
  for (const probe of probes) probe.stop();

  const guide = /## Run a first task.*## Next/s.exec(read("docs/guide.md"))[0];
  const commands = [...guide.matchAll(/^```sh\n(.*?)^```/gms)]
    .map(([, block]) => block)
    .join("")
    .replaceAll("localhost:3000", `localhost:${site}`)
    .replaceAll("localhost:8080", `localhost:${server}`)
    // A reader is slower to type the next line than the site is to start.
    .replace("site.ts &\n", `$&until curl -s localhost:${site} >/dev/null; do sleep 0.1; done\n`);
  const { PATH, ERRAND_BROWSER_BIN, ERRAND_BROWSER_NO_SANDBOX } = process.env;
  const shell = Bun.spawn(["bash", "-c", `trap 'kill $(jobs -p); wait' EXIT\n${commands}`], {
    cwd,
    env: {
      PATH: `${cwd}/bin:${dirname(process.execPath)}:${PATH}`,
      HOME: cwd,
      TMPDIR: tmpdir(),
      PORT: String(site),
      ERRAND_HTTP_ADDR: `127.0.0.1:${server}`,
      ERRAND_BROWSER_BIN,
      ERRAND_BROWSER_NO_SANDBOX,
    },
    stderr: "pipe",
  });
  const [stdout, stderr] = await Promise.all([shell.stdout.text(), shell.stderr.text()]);

  expect(stderr).toContain("1 of 3 rows did not succeed");
  expect(stdout).toContain("\nPeople\n");
  expect(stdout + stderr).not.toContain("correct horse");
  expect(["screenshot.png", "payroll.xlsx"].filter((name) => !existsSync(join(cwd, name)))).toEqual([]);
  expect(readFileSync(join(cwd, "results.csv"), "utf8")).toMatch(/succeeded.*failed.*'@'.*succeeded/s);
  expect(readFileSync(join(cwd, "payroll.csv"), "utf8").match(/^E-\d+,/gm)).toHaveLength(30);
  expect(stdout).toContain(`"last_page":{"url":"http://localhost:${site}/login"`);
}, 120_000);
