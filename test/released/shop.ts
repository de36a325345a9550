import { html, startSite } from "../support/site.ts";

/** Stands for the shop's port in every fixture. It makes no valid URL, so an address that is not rewritten leads nowhere. */
export const PLACEHOLDER = "127.0.0.1:PORT";
export const FLEET = { FLEET_NAME: "released", FLEET_LEASE_SECS: 5, TASK_MODE: "browser" };
export const FLEET_KEY = "0123456789abcdef".repeat(4);
export const SERVER = {
  TOKENS: "ada=ada-0123456789abcdef,bob=bob-0123456789abcdef",
  A2A_PUBLIC_URL: "https://errand.example",
};
/** The tool of the fixtures' batches. */
export const TOOLS = `export const tools = [{
  name: "shop.add",
  description: "Adds a person",
  input: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
  async handler({ name }) {
    if (name === "Bad") throw new Error("No such person");
    if (name === "Slow") await new Promise(() => {});
    return "Added " + name;
  },
}];`;
export const as = (caller) => ({ authorization: `Bearer ${caller}-0123456789abcdef` });

/** The site that the fixtures' tasks, logins, flow and webhook name. */
export function startShop({ webhookStatus = 200 } = {}) {
  return startSite({
    "/login": `<title>Sign in</title><form action=/account><label>User <input name=user></label><button>Sign in</button></form>`,
    "/account": (request) => {
      const user = new URL(request.url).searchParams.get("user");
      const page = `<title>Account</title><h1>Hello ${user}</h1><script>localStorage.plan = "gold"</script>`;
      return html(page, { headers: { "set-cookie": `user=${user}; HttpOnly` } });
    },
    "/me": (request) =>
      `<script>document.title = "${request.headers.get("cookie") ?? "nobody"} " + (localStorage.plan ?? "")</script>`,
    "/new": `<form method=post action=/order><label>Item <input name=item></label><button>Order</button></form>`,
    "/order": "<title>Ordered</title>",
    "/hook": () => new Response(null, { status: webhookStatus }),
  });
}

/** All that a caller can read of a finished task. */
export async function readBack(errand, caller, id) {
  const get = (path) => errand.fetch(`/tasks/${id}${path}`, { headers: as(caller) });
  const task = await (await get("")).json();
  const frames = (await (await get("/events")).text()).matchAll(/^data: (.*)$/gm);
  const files = task.artifacts.map(async (name) => [name, await (await get(`/artifacts/${name}`)).text()]);
  const a2a = await errand.post("/a2a", { jsonrpc: "2.0", id: 1, method: "tasks/get", params: { id } }, as(caller));
  return {
    task,
    events: [...frames].map(([, data]) => JSON.parse(data)),
    files: Object.fromEntries(await Promise.all(files)),
    a2a: (await a2a.json()).result,
  };
}
