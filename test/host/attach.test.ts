import { afterAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import puppeteer from "puppeteer-core";
import { findChromium } from "../../src/browser/host/find.ts";
import { ROOT, runErrand, startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { FILE_ROUTES } from "./attach-site.ts";
import { LOGIN_ROUTES, newContext, runTask, startBrowser } from "./support.ts";

const CHROMIUM = [
  findChromium(process.env.ERRAND_BROWSER_BIN),
  "--headless",
  "--no-sandbox",
  "--disable-gpu",
  "--disable-background-networking",
  "--no-first-run",
];

async function waitForText(stream, pattern) {
  let text = "";
  for await (const chunk of stream.values({ preventCancel: true })) {
    text += Buffer.from(chunk);
    if (pattern.test(text)) return pattern.exec(text);
  }
  throw new Error(`It ended with: ${text}`);
}

/** A Chromium that is somebody else's. */
async function startChromium(port = 0, wrapper = []) {
  const args = [`--remote-debugging-port=${port}`, `--user-data-dir=${tempDir()}`, "about:blank"];
  const child = Bun.spawn([...wrapper, ...CHROMIUM, ...args], { stderr: "pipe", detached: true });
  const [socket] = await waitForText(child.stderr, /ws:\/\/\S+(?=\n)/);
  const stop = async () => {
    process.kill(-child.pid, "SIGKILL");
    await child.exited;
  };
  return { socket, port: new URL(socket).port, stop, [Symbol.asyncDispose]: stop };
}

const site = startSite({ ...LOGIN_ROUTES, ...FILE_ROUTES });
afterAll(site.stop);
const FILES = [{ name: "note.txt", base64: btoa("my note") }];

test("tasks run apart from the person's tabs and logins, which outlast Errand", async () => {
  await using chromium = await startChromium();
  const person = await puppeteer.connect({ browserWSEndpoint: chromium.socket, defaultViewport: null });
  const page = await person.newPage();
  await page.goto(`${site.url}/login?user=ann`);
  await page.goto(`http://localhost:${site.port}/login?user=bob`);
  const width = await page.evaluate(() => innerWidth);
  const settings = { BROWSER_URL: `http://127.0.0.1:${chromium.port}`, POLICY_ALLOW_UPLOAD: 1 };
  {
    await using errand = await startErrand({ ...settings, POLICY_DOMAIN_ALLOWLIST: "127.0.0.1" });
    const { text } = newContext(errand);
    expect(await text("browser.open", { url: `${site.url}/me` })).toContain("Hello stranger");
    expect(await text("browser.tabs")).toStartWith("1 tab is open.");
    await expect(text("browser.open", { url: `http://localhost:${site.port}/me` })).rejects.toThrow("allow-list");
    await expect(text("browser.open", { url: `${settings.BROWSER_URL}/json/list` })).rejects.toThrow("own port");
    const task = `open ${site.url}/files, upload note.txt to File, expect Got my note, download Report`;
    expect(await runTask(errand, { task, files: FILES })).toMatchObject({
      status: "succeeded",
      artifacts: expect.arrayContaining(["report.csv"]),
    });
    expect(errand.log()).toContain("but not for WebRTC");
    // A tab that the person opens meanwhile is not held, and has none of Errand's rules.
    const later = await person.newPage();
    await later.goto(`http://localhost:${site.port}/me`);
    expect(await later.evaluate(() => [document.body.textContent, innerWidth])).toEqual(["Hello bob", width]);
    await errand.stop("SIGKILL");
  }
  {
    await using errand = await startErrand({ ...settings, BROWSER_URL: chromium.socket, BROWSER_LOGINS: "localhost" });
    const { text } = newContext(errand);
    expect(await text("browser.open", { url: `http://localhost:${site.port}/me` })).toContain("Hello bob");
    await text("browser.open", { url: `http://localhost:${site.port}/login?user=eve` });
    expect(await newContext(errand).text("browser.open", { url: `${site.url}/me` })).toContain("Hello stranger");
  }
  for (const browserLogins of [[], ["localhost"]]) {
    await using browser = startBrowser({ browserUrl: chromium.socket, browserLogins });
    const session = browser.newSession();
    await browser.turn(session, ({ run }) => run("0"));
    expect(session.isPrivate).toBe(browserLogins.length > 0);
  }
  await page.reload();
  expect(await page.evaluate(() => [document.body.textContent, innerWidth])).toEqual(["Hello bob", width]);
  const session = await person.target().createCDPSession();
  while ((await session.send("Target.getBrowserContexts")).browserContextIds.length > 0) await Bun.sleep(50);
  await person.disconnect();
});

test("it says when the browser is away, without its key, and reconnects with the context's login", async () => {
  const first = await startChromium();
  await using errand = await startErrand({ BROWSER_URL: `http://127.0.0.1:${first.port}/?key=k-12345` });
  const { text } = newContext(errand);
  await text("browser.open", { url: `${site.url}/login?user=ann` });
  await first.stop();
  while (!errand.log().includes("connection to the browser dropped")) await Bun.sleep(20);
  await expect(text("browser.snapshot")).rejects.toThrow(`The browser at 127.0.0.1:${first.port} (ERRAND_BROWSER_URL)`);
  await using _ = await startChromium(first.port);
  expect(await text("browser.open", { url: `${site.url}/me` })).toContain("Hello ann");

  const settings = { BROWSER_URL: `ws://127.0.0.1:${site.port}/devtools?key=k-12345` };
  const doctor = await runErrand(["doctor"], { settings });
  expect([doctor.code, doctor.stdout]).toEqual([1, expect.stringContaining("cannot be used")]);
  expect(errand.log() + doctor.stdout + doctor.stderr).not.toContain("k-12345");
});

const canIsolate =
  ["unshare", "nsenter", "ip"].every((name) => Bun.which(name)) && Bun.spawnSync(["unshare", "--net", "true"]).success;

describe.skipIf(!canIsolate)("a browser in another network namespace", () => {
  /** Two new namespaces, joined only to each other. The browser's has the site, and forwards a port to DevTools. */
  async function twoMachines(stack) {
    const start = async (command) => {
      const child = stack.adopt(Bun.spawn(command, { stdout: "pipe" }), (it) => it.kill());
      await waitForText(child.stdout, /ready/);
      return child;
    };
    const create = () => start(["unshare", "--net", "sh", "-c", "ip link set lo up; echo ready; exec sleep 600"]);
    const [near, far] = [await create(), await create()];
    const [here, there] = [near, far].map(({ pid }) => ["nsenter", `--net=/proc/${pid}/ns/net`]);
    await Bun.$`${here} ip link add near type veth peer name far netns ${far.pid}`;
    await Bun.$`${here} ip addr add 10.9.0.1/24 dev near && ${here} ip link set near up`;
    await Bun.$`${there} ip addr add 10.9.0.2/24 dev far && ${there} ip link set far up`;
    stack.use(await startChromium(9222, there));
    const script = [process.execPath, join(ROOT, "test/host/attach-site.ts")];
    await start([...there, ...script, "10.9.0.2", "127.0.0.1"]);
    // A tunnel, as `ssh -L` makes.
    await start([...here, ...script, "127.0.0.1", "10.9.0.2"]);
    return here;
  }

  test("keeps to the network rules, and refuses files with that cause", async () => {
    await using stack = new AsyncDisposableStack();
    const wrapper = await twoMachines(stack);
    const run = async (task, more = {}) => {
      const settings = { BROWSER_URL: "http://10.9.0.2:9223", POLICY_ALLOW_UPLOAD: 1, ...more };
      const cwd = tempDir({ "note.txt": "my note" });
      const { stdout, stderr } = await runErrand(["run", task, "--file", "note.txt"], { settings, cwd, wrapper });
      return stdout + stderr;
    };
    const reach = "open 10.9.0.2:8000/reach, wait for Reached, report the text";
    // The browser's own loopback is a private address, which nobody typed.
    const unlisted = await run(reach);
    expect(unlisted).toContain("That misses WebRTC, DNS rebinding, WebSockets");
    expect(unlisted).toContain("Reached: socket.");
    expect(await run(reach, { POLICY_DOMAIN_ALLOWLIST: "10.9.0.2" })).toContain("Reached: nothing.");
    expect(await run(reach, { POLICY_ALLOW_PRIVATE_NETWORK: 1 })).toContain(
      "Reached: fetch frame image redirect socket worker.",
    );
    expect(await run("open 10.9.0.2:8000/away")).toContain("127.0.0.1 is refused: it is a private address");

    expect(await run("open 10.9.0.2:9223/json/list")).toContain("own port");

    const cause = "the browser (ERRAND_BROWSER_URL) is on another machine";
    expect(await run("open 10.9.0.2:8000/files, download Report")).toContain(`failed: ${cause}`);
    const tunnel = { BROWSER_URL: "http://127.0.0.1:9223" };
    expect(await run("open 10.9.0.2:8000/files, upload note.txt to File", tunnel)).toContain(
      `Nothing was uploaded: ${cause}`,
    );
  });
});
