import { html, startSite } from "../support/site.ts";

export const BALANCES = { ann: "41.50", bob: "977.25" };
export const PASSWORD = "Tr0ub4dor &/3+é";

/** A site with a login. `look` holds what a redesign could change. */
export function startShop(more = {}) {
  const look = { button: "Sign in", home: "account" };
  const form = (notice = "") => `<title>Sign in</title><p>${notice}</p><form method="post" action="/session">
    <label>User <input name="user"></label> <label>Password <input name="password" type="password"></label>
    <button>${look.button}</button></form>`;
  const accounts = Object.entries(BALANCES).flatMap(([user, balance]) =>
    ["account", "home"].map((folder) => [
      `/${folder}/${user}`,
      `<title>Account</title><h1>Hello ${user}</h1><p>Balance: ${balance}</p><a href="/login">Sign out</a>`,
    ]),
  );
  const site = startSite({
    "/login": () => form(),
    "/session": async (request) => {
      const { user, password } = Object.fromEntries(await request.formData());
      if (password !== PASSWORD) return form("Wrong password");
      return html("", { status: 303, headers: { location: `/${look.home}/${user}` } });
    },
    ...Object.fromEntries(accounts),
    ...more,
  });
  return { ...site, look, logins: () => site.requests.filter(({ path }) => path === "/session") };
}
