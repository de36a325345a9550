import { html, startSite } from "../support/site.ts";

const redirect = (location, headers = {}) => new Response(null, { status: 303, headers: { location, ...headers } });

/** A small office application. `look` changes its pages, and `reset` undoes everything. */
export function startOffice() {
  const office = {
    reset: () =>
      Object.assign(office, {
        look: { button: "Save" },
        people: ["Temp", "Smithson", "Ann"].map((name, at) => ({ id: 101 + at, name, email: "" })),
        invoices: [{ id: 7001, amount: 50 }],
        writes: [],
        logins: [],
      }),
  };
  const userOf = (request) => /user=(\w+)/.exec(request.headers.get("cookie"))?.[1];
  const post = (act) => async (request) => {
    const fields = Object.fromEntries(await request.formData());
    office.writes.push({ path: new URL(request.url).pathname, ...fields });
    return act(fields, request);
  };
  const button = (path, id, label) =>
    `<form method="post" action="${path}"><input type="hidden" name="id" value="${id}"><button>${label}</button></form>`;
  const site = startSite(
    {
      "/new": () => `<form method="post" action="/add" ${office.look.form ?? ""}><label>Name <input name="name"></label>
      <label>Email <input ${office.look.unnamed ? "" : 'name="email"'} type="email"></label>${office.look.field ?? ""}
      <button>${office.look.button}</button></form>`,
      "/add": post((person) => {
        if (office.look.status) return html("<p>Thank you.</p>", { status: office.look.status });
        office.people.push({ id: 101 + office.people.length, ...person });
        return `<p role="status">${person.name} was added.</p>`;
      }),
      "/lists": `<div><p>No tags yet</p><button>add</button></div><div><p>No notes yet</p><button>add</button></div>`,
      "/audit": post(() => "ok"),
      "/people": ({ url }) => {
        const found = office.people.filter(({ name }) => name.includes(new URL(url).searchParams.get("q") ?? ""));
        const rows = found.map(({ id, name }) => `<tr><td>${id}<td>${name}<td>${button("/delete", id, "Delete")}`);
        return `<form><input name="q" aria-label="Search"></form><table><thead><tr><th>No.<th>Person<th></thead>${rows.join("")}</table>`;
      },
      "/delete": post(({ id }) => {
        office.people = office.people.filter((person) => person.id !== Number(id));
        return '<p role="status">Deleted.</p>';
      }),
      "/invoices": () => {
        const rows = office.invoices.map(
          ({ id, amount }) => `<tr><td>INV-${id}<td>${amount}<td>${button("/pay", id, "Pay")}`,
        );
        return `<table><thead><tr><th>Invoice<th>Amount<th></thead>${rows.join("")}</table>`;
      },
      "/pay": post(() => '<p role="status">Paid.</p>'),
      "/admin/": async (request) => {
        if (request.method === "POST") {
          const user = (await request.formData()).get("user");
          office.logins.push(user);
          return redirect("/admin/", { "set-cookie": `user=${user}; Path=/` });
        }
        return userOf(request)
          ? `<p>Hello, ${userOf(request)}</p><a href="/admin/note">Note</a>`
          : `<form method="post"><label>User <input name="user"></label>
          <label>Password <input name="password" type="password"></label><button>Log in</button></form>`;
      },
      "/admin/note": `<form method="post" action="/admin/notes"><label>Text <input name="text"></label><button>Post</button></form>`,
      "/admin/notes": post((_, request) => {
        office.writes.at(-1).user = userOf(request);
        return '<p role="status">Posted.</p>';
      }),
      "/chat": `<label>Text <input id="text"></label><button id="send">Send</button><p id="said"></p><script>
      const socket = new WebSocket("ws://" + location.host + "/socket");
      socket.onmessage = ({ data }) => (said.textContent = JSON.parse(data).message);
      send.onclick = () => text.value === "drop" || socket.send(JSON.stringify({ text: text.value }));</script>`,
      "/socket": (request, server) => void server.upgrade(request),
    },
    {
      websocket: {
        message(socket, data) {
          const ok = JSON.parse(data).text !== "rude";
          socket.send(JSON.stringify({ ok, message: ok ? "Sent." : "That was refused." }));
        },
      },
    },
  );
  return Object.assign(office.reset(), site);
}
