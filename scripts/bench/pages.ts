/** What nearly every site has, and what a browser tool must therefore cope with. */
export const SITE_STYLE = `
  * { box-sizing: border-box }
  body { margin: 0; font: 16px/1.5 sans-serif; color: #222 }
  nav { display: flex; gap: 1em; padding: 1em; background: #eef }
  nav a:hover { color: #c00 }
  main { max-width: 60em; margin: auto }
  input, button { padding: .4em .8em; border: 1px solid #888; border-radius: 4px; transition: border-color .15s }
  input:focus, .filled { border-color: #36c }
  button { cursor: pointer }
  td, th { padding: .2em .6em; text-align: left }`;

export const SITE_SCRIPT = `
  addEventListener("input", ({ target }) => target.classList.toggle("filled", target.value !== ""));
  addEventListener("submit", ({ submitter }) => submitter?.setAttribute("aria-busy", "true"));
  addEventListener("scroll", () => document.body.classList.toggle("scrolled", scrollY > 0));`;

const page = (title: string, body: string): string =>
  `<!doctype html><html lang="en"><title>${title}</title>
<link rel="stylesheet" href="/site.css"><script defer src="/site.js"></script><body>
<nav><a href="/">Home</a> <a href="/prices">Prices</a> <a href="/help">Help</a></nav>
<main><h1>${title}</h1>${body}</main></body></html>`;

export const loginPage = (greeting: string): string =>
  page(
    "Acme",
    `<p>${greeting}</p>
<form method="post" action="/account">
  <p><label>Username <input name="user"></label></p>
  <p><label>Password <input name="password" type="password"></label></p>
  <button>Sign in</button>
</form>`,
  );

export const accountPage = (user: string): string => page("Account", `<p>Signed in as ${user}</p>`);

export const balancePage = (mark: string): string =>
  page(
    "Bank",
    `<button>Refresh</button><p id="balance">Not loaded</p>
<script>
  document.querySelector("button").onclick = async () => {
    balance.textContent = await (await fetch("/balance?mark=${mark}")).text();
  };
</script>`,
  );

export const orderName = (index: number): string => `Order ${100_000 + index}`;

export function tablePage(rows: number): string {
  const cities = ["Lisbon", "Nairobi", "Osaka", "Quito", "Tromsø"];
  const row = (_: unknown, index: number): string =>
    `<tr><td><a href="/orders/${index}">${orderName(index)}</a></td><td>Customer ${(index * 7919) % 1000}</td>` +
    `<td>${cities[index % cities.length]}</td><td>$${((index * 104_729) % 99_999) / 100}</td>` +
    "<td><button>Edit</button></td></tr>";
  const head = ["Order", "Customer", "City", "Total", "Action"].map((name) => `<th>${name}</th>`).join("");
  const body = Array.from({ length: rows }, row).join("\n");
  return page("Orders", `<table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table>`);
}

/** Adds a last line that the site can rewrite from outside, which shows up a snapshot that is stale or cut short. */
export function withStamp(html: string, id: string): string {
  const stamp = `<p id="stamp" style="height: 2em; contain: strict"></p>
<script>{
  const socket = new WebSocket("ws://" + location.host + "/stamp?mark=${id}");
  socket.onmessage = ({ data }) => socket.send((document.getElementById("stamp").textContent = data));
}</script>`;
  return new HTMLRewriter().on("body", { element: (body) => void body.append(stamp, { html: true }) }).transform(html);
}

/** A run of plain words from each paragraph that has one. */
export function phrasesOf(html: string): string[] {
  const paragraphs = html.match(/<p[\s>].*?<\/p>/gs) ?? [];
  return paragraphs.flatMap((text) => /[a-z]+(?: [a-z]+){4}/.exec(text.replace(/<[^>]*>/g, "|"))?.[0] ?? []);
}
