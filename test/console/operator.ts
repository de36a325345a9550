// biome-ignore-all lint/performance/useDomNodeTextContent: these tests ask what a person sees
import puppeteer from "puppeteer-core";

/** A Chromium for the person at the console. It is not the one that Errand drives. */
export function launchOperatorBrowser() {
  const names = ["chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome"];
  const executablePath = process.env.ERRAND_BROWSER_BIN || names.map((name) => Bun.which(name)).find(Boolean);
  const noSandbox = process.getuid() === 0 || process.env.ERRAND_BROWSER_NO_SANDBOX;
  return puppeteer.launch({
    executablePath,
    pipe: true,
    // In any other encoding, Chromium drops a download's name if it has an accent.
    env: { ...process.env, LC_ALL: "C.UTF-8" },
    args: ["--disable-gpu", "--disable-quic", "--disable-component-update", ...(noSandbox ? ["--no-sandbox"] : [])],
    defaultViewport: { width: 1440, height: 900 },
  });
}

/** Runs in the page. */
function focusControl(name) {
  const control = [...document.querySelectorAll("a, button, input, select, textarea")].find(
    (element) => (element.ariaLabel ?? (element.labels?.[0] ?? element).textContent) === name,
  );
  control?.focus();
  control?.select?.();
  return control === document.activeElement;
}

/** Opens the console in a fresh browser context, and signs in if given a token. */
export async function openConsole(browser, url, token) {
  const context = await browser.createBrowserContext();
  const page = await context.newPage();
  page.setDefaultTimeout(50_000);
  const errors = [];
  const requested = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && errors.push(line.text()));
  page.on("request", (request) => requested.push(request.url()));

  const confirms = { asked: [], accept: true };
  page.on("dialog", (dialog) => {
    confirms.asked.push(dialog.message());
    return confirms.accept ? dialog.accept() : dialog.dismiss();
  });

  const gaveUp = async (what) => {
    throw new Error(`${what}. The page says:\n${await page.evaluate(() => document.body.innerText)}\n${errors}`);
  };
  const focus = (name) =>
    page.waitForFunction(focusControl, {}, name).catch(() => gaveUp(`No control named "${name}" takes the focus`));
  const operator = {
    page,
    context,
    /** Uncaught errors and breaches of the content security policy. */
    errors,
    requested,
    /** What the console has asked to confirm, and how it is answered. */
    confirms,
    /** By keyboard, which also cannot miss a control that moves as the page fills in. */
    async press(name) {
      await focus(name);
      await page.keyboard.press("Enter");
    },
    async pressOn(selector) {
      await (await page.waitForSelector(selector)).press("Enter");
    },
    async type(name, text) {
      await focus(name);
      await page.keyboard.sendCharacter(text);
    },
    async enter(name, text) {
      await operator.type(name, text);
      await page.keyboard.press("Enter");
    },
    /** Waits until the element shows the text, and gives all of its text. */
    async sees(selector, text = "") {
      const shows = (selector, text) => {
        const shown = document.querySelector(selector)?.innerText;
        return shown?.includes(text) && { shown };
      };
      const found = await page
        .waitForFunction(shows, {}, selector, text)
        .catch(() => gaveUp(`${selector} never showed "${text}"`));
      return (await found.jsonValue()).shown;
    },
    texts: (selector) => page.$$eval(selector, (elements) => elements.map((element) => element.innerText)),
    async send(task) {
      await operator.press("New");
      await page.waitForSelector(".new-task");
      await operator.enter("Task", task);
      await page.waitForSelector(".task-head");
    },
    [Symbol.asyncDispose]: () => context.close(),
  };
  await page.goto(url);
  if (token) {
    await operator.enter("Bearer token", token);
    await page.waitForSelector(".top-bar");
  }
  return operator;
}
