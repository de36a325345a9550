import { parse } from "csv-parse/sync";
import { html, startSite } from "../support/site.ts";

export const fileOf = (name, content) => ({ name, base64: Buffer.from(content).toBase64() });
export const people = (...names) => names.map((Name) => ({ Name }));
export const numbered = (count) => Array.from({ length: count }, (_, at) => `P${at + 1}`);

export async function resultsOf(errand, id) {
  const csv = await (await errand.fetch(`/tasks/${id}/artifacts/results.csv`)).text();
  const rows = parse(csv, { columns: true, bom: true });
  return { csv, rows, statuses: rows.map(({ status }) => status) };
}

const redirect = (location, headers = {}) => new Response(null, { status: 303, headers: { location, ...headers } });
const page = (body) => `<!doctype html><title>People</title>${body}`;
const error = (text) => `<p role="alert" style="color: #c00">${text}</p>`;
const SIGN_IN = `<h1>Sign in</h1><form method="post" action="/login">
  <label>User <input name="user"></label><label>Password <input name="password" type="password"></label>
  <button>Sign in</button></form>`;
const FORM = `<form method="post" action="/add"><label>Name <input name="name"></label>
  <label>Team <select name="team"><option>Sales</option><option>Ops</option></select></label><button>Save</button></form>`;

/**
 * A site with a login, which adds people and refuses names that start with "Bad". `messages` is where it keeps what it
 * says to a save: on the answer itself, in a cookie, or in the session. `before` may answer any request in its place.
 */
export function startPeopleSite({ messages = "answer", open = false } = {}) {
  const sessions = new Map();
  const site = { saved: [], logins: [], before: undefined, signOut: () => sessions.clear() };
  const route = (handler) => async (request) => {
    const form = Object.fromEntries(new URLSearchParams(await request.text()));
    const cookies = new Bun.CookieMap(request.headers.get("cookie") ?? "");
    const early = await site.before?.({ path: new URL(request.url).pathname, method: request.method, ...form });
    const session = sessions.get(cookies.get("id")) ?? (open ? {} : undefined);
    return early instanceof Response ? early : handler({ posted: request.method === "POST", form, cookies, session });
  };
  const withMessage = (body, { session, cookies }) => {
    const message = cookies.get("message") ?? session.message ?? "";
    session.message = undefined;
    return html(page(message + body), {
      headers: cookies.has("message") ? { "set-cookie": "message=; Max-Age=0" } : {},
    });
  };
  const server = startSite({
    "/login": route(({ posted, form, session }) => {
      if (!posted) return session ? redirect("/add") : page(SIGN_IN);
      site.logins.push(form.user);
      if (form.password !== "right") return page(error("Wrong user or password.") + SIGN_IN);
      const id = crypto.randomUUID();
      sessions.set(id, {});
      return redirect("/add", { "set-cookie": `id=${id}` });
    }),
    "/add": route((request) => {
      const { posted, form, session } = request;
      if (!session) return redirect("/login");
      if (!posted) return withMessage(FORM, request);
      const isBad = form.name.startsWith("Bad");
      if (!isBad) site.saved.push(form.team === "Sales" ? form.name : `${form.name} in ${form.team}`);
      const message = isBad ? error(`${form.name} is not allowed.`) : `<p role="status">Saved ${form.name}.</p>`;
      if (messages === "answer") return page(message + FORM);
      const next = isBad ? "/add" : "/list";
      if (messages === "cookie") return redirect(next, { "set-cookie": `message=${encodeURIComponent(message)}` });
      session.message = message;
      return redirect(next);
    }),
    "/list": route((request) => (request.session ? withMessage("<h1>People</h1>", request) : redirect("/login"))),
  });
  return Object.assign(site, server, {
    task: `open ${server.url}/add, fill Name with {{Name}}, click Save`,
    login: (password = "right", user = "ann") =>
      `open ${server.url}/login, fill User with ${user}, fill Password with ${password}, click Sign in`,
    [Symbol.asyncDispose]: server.stop,
  });
}

/** Does this the first time that the name is sent. */
export function onSaveOf(name, action) {
  let done = false;
  return (request) => {
    if (request.name !== name || done) return undefined;
    done = true;
    return action();
  };
}
