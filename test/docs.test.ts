import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ERRAND, ROOT, tempDir } from "./support/errand.ts";

const PAGES = [...new Bun.Glob("docs/*.md").scanSync(ROOT)];
const REFERENCE = [...new Bun.Glob("docs/reference/*.md").scanSync(ROOT)];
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
  const links = [
    "README.md",
    "CHANGELOG.md",
    ...PAGES,
    ...REFERENCE,
    ...new Bun.Glob("scripts/*/README.md").scanSync(ROOT),
  ].flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  const broken = links.filter(
    ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test.each([
  ["README.md", PAGES],
  ["docs/reference/README.md", REFERENCE],
])("%s lists every page", (index, pages) => {
  const listed = [index, ...linksOf(index).map(({ file }) => file)];
  expect(pages.filter((page) => !listed.includes(page))).toEqual([]);
});

test("the manual can be read in an hour", () => {
  const words = ["README.md", ...PAGES].flatMap((page) => read(page).match(/\S+/g));
  expect(words.length).toBeLessThanOrEqual(14_000);
});

test("only the README names an example model, and Anthropic's SDK still lists it", () => {
  const pages = ["README.md", ...PAGES, ...REFERENCE, ...new Bun.Glob("src/**/*.ts").scanSync(ROOT)];
  const named = pages.flatMap((page) =>
    [...read(page).matchAll(/anthropic\/(claude-[\w.-]+)/g)].map(([, id]) => [page, id]),
  );
  expect(named).toEqual([["README.md", expect.any(String)]]);
  const [listed] = /^export type Model = .*/m.exec(
    read("node_modules/@anthropic-ai/sdk/resources/messages/messages.d.ts"),
  );
  expect(listed).toContain(`'${named[0][1]}'`);
});

const commandsOf = (text) => [...text.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block);

describe("a reader who follows the guide", () => {
  const home = tempDir({ "bin/errand": `#!/bin/sh\nexec ${ERRAND.map(Bun.$.escape).join(" ")} "$@"\n` });
  const cwd = join(home, "hr");
  const probes = [0, 1].map(() => Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } }));
  const [site, server] = probes.map(({ port }) => port);
  const saved = (name) => readFileSync(join(cwd, name), "utf8");
  let shell;
  let output;

  /** Types commands into the reader's one shell, and gives all that they print. */
  async function type(commands) {
    const local = commands
      .replace(/(localhost|127.0.0.1):3000/g, `$1:${site}`)
      .replace(/(localhost|127.0.0.1):8080/g, `$1:${server}`)
      // A reader is slower to type the next line than the site is to start.
      .replace("site.ts &\n", `$&until curl -s localhost:${site} >/dev/null; do sleep 0.1; done\n`);
    shell.stdin.write(`{ ${local}\n} 2>&1 </dev/null; echo THE-END\n`);
    shell.stdin.flush();
    let text = "";
    while (!text.includes("THE-END")) {
      const { value, done } = await output.read();
      if (done) throw new Error(`The shell ended:\n${text}`);
      text += value;
    }
    return text;
  }

  beforeAll(async () => {
    chmodSync(join(home, "bin/errand"), 0o755);
    cpSync(`${ROOT}/docs/examples/hr`, cwd, { recursive: true });
    for (const probe of probes) probe.stop();
    const { PATH, ERRAND_BROWSER_BIN, ERRAND_BROWSER_NO_SANDBOX } = process.env;
    shell = Bun.spawn(["bash"], {
      cwd,
      stdin: "pipe",
      env: {
        PATH: `${home}/bin:${dirname(process.execPath)}:${PATH}`,
        HOME: home,
        TMPDIR: tmpdir(),
        XDG_RUNTIME_DIR: home,
        PORT: String(site),
        ERRAND_HTTP_ADDR: `127.0.0.1:${server}`,
        ERRAND_LOG_LEVEL: "error",
        ERRAND_BROWSER_BIN,
        ERRAND_BROWSER_NO_SANDBOX,
      },
    });
    output = shell.stdout.pipeThrough(new TextDecoderStream()).getReader();
    await type("trap 'kill $(jobs -p); wait' EXIT");
  });

  afterAll(async () => {
    shell.stdin.end();
    await shell.exited;
  });

  test("gets what it says", async () => {
    const [guide] = /## Start the sample site.*## Use your own words/s.exec(read("docs/guide.md"));
    const printed = await type(commandsOf(guide).join(""));
    expect(printed).toContain("1 of 3 rows did not succeed");
    expect(printed).toContain("\nPeople\n");
    expect(printed).not.toContain("correct horse");
    expect(readdirSync(cwd)).toContainValues(["screenshot.png", "payroll.xlsx"]);
    expect(saved("results.csv")).toMatch(/succeeded.*failed.*Use an address at hr.example.*succeeded/s);
    expect(saved("results-2.csv").match(/,succeeded,/g)).toHaveLength(3);
    expect(await type("curl -s localhost:3000/people")).toContain(
      "<ul><li>Ada Lovelace<li>O&#x27;Brien, Siobhán<li>Grace Hopper</ul>",
    );
    expect(saved("payroll.csv").match(/^E-\d+,/gm)).toHaveLength(30);
  }, 120_000);

  test.each([
    ["README.md", /Row 1: succeeded.*Row 2: failed.*the page says: Use an address at hr.example.*Row 3: succeeded/s],
    ["docs/batch.md", /Sign in.*1 of 3 rows did not succeed \(1 failed\)/s],
    ["docs/flows.md", /Saved Ann Lee.*Saved Bo Chen/s],
    ["docs/outcomes.md", /The site refused the form: the page says: Use an address at hr.example/],
    ["docs/plain-steps.md", /The site accepted POST .*Saved Lee, Ann/],
    ["docs/files.md", /Saved salaries.xlsx/],
    ["docs/logins.md", /Opened \S+payroll\.\n.*Salary/],
    ["docs/approvals.md", /Send this\?\nPOST \S+\n {2}name: "Ann Lee"/],
    ["docs/programs.md", /\[\s*"Grace Hopper"\s*\]/],
    ["docs/tasks.md", /"status":"succeeded".*"artifacts":\["screenshot.png"\]/],
    ["docs/a2a.md", /TASK_STATE_COMPLETED.*"text":"People"/],
    ["docs/tools.md", /^Hello, Ada!$/m],
    ["docs/remote-agents.md", /^People$/m],
    ["docs/local-development.md", /GET \S+new 200.*Resized to 375x667/s],
    ["docs/troubleshooting.md", /"last_page": {\s+"url": "\S+login"/],
    ["docs/network.md", /^People$/m],
  ])("can run the example that opens %s", async (page, result) => {
    expect(await type(commandsOf(read(page))[0])).toMatch(result);
  });

  test("can run the job that the timer starts", async () => {
    await type(/errand run .*/.exec(saved("hr-report.service"))[0]);
    expect(readdirSync(join(cwd, "reports"))).toContainEqual(expect.stringMatching(/\.pdf$/));
  });
});
