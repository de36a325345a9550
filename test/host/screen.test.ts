import { afterAll, expect, test } from "bun:test";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { LOGIN_ROUTES, startBrowser } from "./support.ts";

const site = startSite({
  ...LOGIN_ROUTES,
  "/form": `<form action="/login" onsubmit="return confirm('Sure?')"><input name="user" style="width: 300px; height: 100px"></form>`,
});
const browser = startBrowser({ maxLiveContexts: 1 });
afterAll(() => Promise.all([browser.close(), site.stop()]));

function watch(session) {
  const stop = new AbortController();
  const view = { frames: [], stop: () => stop.abort() };
  view.ended = (async () => {
    for await (const frame of session.watch(stop.signal)) view.frames.push(frame);
  })();
  return view;
}

test("the view follows the current tab, takes no context itself, and ends with the session", async () => {
  const session = browser.newSession();
  const view = watch(session);
  expect(session.used).toBe(false);
  await browser.turn(session, async ({ open, run }) => {
    await open(`${site.url}/form`);
    await until(() => view.frames.at(-1)?.url.endsWith("/form"));
    await run("void open('/me')");
    await until(() => view.frames.at(-1).url.endsWith("/me"));
  });
  expect(view.frames.at(-1)).toMatchObject({ width: 1280, height: 720, takenOver: false });
  expect(view.frames.at(-1).jpegBase64).toStartWith("/9j/");
  await session.close();
  await view.ended;
});

test("a person logs in while tools wait, and the login can be saved", async () => {
  const session = browser.newSession();
  await expect(session.control({ type: "text", text: "x" })).rejects.toThrow("Take over");
  await session.control({ type: "take" });
  const toolSaw = browser.turn(session, ({ run }) => run("document.body.innerText"));
  await session.control({ type: "open", url: `${site.url}/form` });
  for (const action of ["move", "down", "up"]) await session.control({ type: "mouse", action, x: 50, y: 50 });
  await session.control({ type: "text", text: "hana" });
  await session.control({ type: "key", key: "Enter" });
  await until(() => session.context.tabs.current.dialog);
  await expect(session.control({ type: "text", text: "x" })).rejects.toThrow('"Sure?"');
  await session.control({ type: "key", key: "Enter" });
  await until(async () => (await session.context.tabs.current.html().catch(String)).includes("Hello"));
  await session.control({ type: "release" });
  expect(await toolSaw).toBe("Hello hana");
  expect((await session.export()).storage.cookies).toMatchObject([{ name: "user", value: "hana", httpOnly: true }]);
  await session.close();
});

test("a person is held to the policy, is not parked on, and hands back by leaving", async () => {
  const [session, other] = [browser.newSession(), browser.newSession()];
  const view = watch(session);
  await session.control({ type: "take" });
  await until(() => view.frames.at(-1)?.takenOver);
  await expect(session.control({ type: "open", url: `http://a.localhost:${site.port}/` })).rejects.toThrow(
    "is refused",
  );
  await browser.turn(other, ({ open }) => open(`${site.url}/me`));
  expect(session.context).toBeDefined();
  const toolRan = browser.turn(session, ({ run }) => run("1"));
  view.stop();
  expect(await toolRan).toBe(1);
  await Promise.all([session.close(), other.close()]);
});
