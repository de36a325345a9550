import { afterAll, expect } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";

/** Pages call `got(value)` to record what they received. */
const PRELUDE =
  "<!doctype html><script>var log = []; function got(value) { top === self ? log[log.length] = value : top.postMessage({ got: value }, '*') } addEventListener('message', (event) => event.data?.got && got(event.data.got))</script>";

/** The ref that stands before `described`, such as `button "Save"`, on the first line that also has `near`. */
export function refOf(view, described, near = "") {
  const pattern = new RegExp(`\\[(e\\d+)\\] ${RegExp.escape(described)}`);
  const line = view.split("\n").find((text) => pattern.test(text) && text.includes(near));
  expect(line, `${described} in\n${view}`).toBeDefined();
  return pattern.exec(line)[1];
}

/** One server for a test file. `visit` serves a page, and opens it in a context of its own. */
export async function startRig(settings = {}, options = {}) {
  const errand = await startErrand({ POLICY_ALLOW_EVALUATE: 1, POLICY_ALLOW_UPLOAD: 1, ...settings }, options);
  afterAll(() => errand.stop());

  function connect() {
    const contextId = crypto.randomUUID();
    const send = async (tool, args = {}, files = []) => {
      const parts = [{ data: { tool: `browser.${tool}`, args } }, ...files];
      const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", contextId, parts };
      const reply = await (await errand.post("/message:send", { message })).json();
      if (!reply.message) throw new Error(JSON.stringify(reply));
      const [first] = reply.message.parts;
      return { value: first.text ?? first.data, error: first.data?.error, parts: reply.message.parts };
    };
    const call = async (tool, args, files) => {
      const { value, error } = await send(tool, args, files);
      if (error) throw new Error(`browser.${tool} failed: ${error}`);
      return value;
    };
    const evaluate = async (expression) =>
      JSON.parse(
        await call("evaluate", { expression: `(async () => JSON.stringify(await (${expression}) ?? null))()` }),
      );
    return {
      send,
      call,
      evaluate,
      log: () => evaluate("log"),
      click: (target) => call("click", { target }),
      fill: (target, value) => call("fill", { target, value }),
      select: (target, value) => call("select", { target, value }),
      press: (key) => call("press", { key }),
      snapshot: (args) => call("snapshot", args),
      /** The message of a call that must fail. */
      async refusal(tool, args) {
        const { value, error } = await send(tool, args);
        expect(error, `browser.${tool} gave ${JSON.stringify(value)}`).toBeDefined();
        return error;
      },
      close: () => errand.post("/session/close", { context_id: contextId }),
    };
  }

  /** `OTHER` in a page stands for the same server as another site. */
  async function visit(html, routes = {}) {
    const page = (body) =>
      typeof body === "string" ? () => PRELUDE + body.replaceAll("OTHER", other).replaceAll("HOME", site.url) : body;
    const site = startSite(
      Object.fromEntries(Object.entries({ "/": html, ...routes }).map(([path, body]) => [path, page(body)])),
    );
    const other = `http://localhost:${site.port}`;
    const client = connect();
    const view = await client.call("open", { url: site.url });
    const ref = (described, near) => refOf(view, described, near);
    return {
      ...client,
      site,
      view,
      ref,
      async [Symbol.asyncDispose]() {
        await client.close();
        site.stop();
      },
    };
  }

  return { errand, connect, visit };
}

/** A route that answers after a while. */
export function slow(ms, body, type = "text/plain") {
  return async () => {
    await Bun.sleep(ms);
    return new Response(body, { headers: { "content-type": type } });
  };
}

export const never = () => new Promise(() => {});
