// A small site to try the guide and the flows on. Usage: bun site.ts
const people: string[] = [];

const page = (body: string, status = 200): Response =>
  new Response(`<!doctype html><title>People</title>${body}`, {
    status,
    headers: { "content-type": "text/html; charset=utf-8" },
  });

const FORM = `<form method="post" action="/people">
  <label>Name <input name="name" required></label>
  <label>Email <input name="email" type="email" required></label>
  <button>Save</button></form>`;

const SIGN_IN = `<form method="post" action="/login">
  <label>User <input name="user"></label>
  <label>Password <input name="password" type="password"></label>
  <button>Sign in</button></form>`;

const SESSION = `session=${crypto.randomUUID()}`;

/** One of three pages of ten rows. */
function payroll(number: number): string {
  const rows = Array.from({ length: 10 }, (_, index) => {
    const id = (number - 1) * 10 + index + 1;
    return `<tr><td>E-${id}<td>${["Sales", "Support", "Research"][id % 3]}<td>${3000 + id * 50}`;
  });
  const next = number < 3 ? `<a href="/payroll?page=${number + 1}">Next</a>` : "";
  return `<h1>Payroll</h1><table><tr><th>Employee<th>Team<th>Salary${rows.join("")}</table>${next}`;
}

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: process.env.PORT ?? 3000,
  routes: {
    "/login": {
      GET: () => page(SIGN_IN),
      async POST(request) {
        const form = await request.formData();
        if (form.get("user") !== "ann" || form.get("password") !== "correct horse") {
          return page(`<p role="alert">Wrong user or password.</p>${SIGN_IN}`, 401);
        }
        return new Response(null, { status: 303, headers: { location: "/payroll", "set-cookie": SESSION } });
      },
    },
    "/payroll": (request) =>
      request.headers.get("cookie")?.includes(SESSION)
        ? page(payroll(Number(new URL(request.url).searchParams.get("page") ?? 1)))
        : Response.redirect("/login"),
    "/new": () => page(FORM),
    "/people": {
      GET: () => page(`<h1>People</h1><ul>${people.map((name) => `<li>${name}`).join("")}</ul>`),
      async POST(request) {
        const name = Bun.escapeHTML(String((await request.formData()).get("name")));
        people.push(name);
        return page(`<p>Saved ${name}</p>`);
      },
    },
  },
});
console.log(server.url.origin);
