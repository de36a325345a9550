// A small site to try the manual's examples on. Usage: bun site.ts
export const people: string[] = [];

const STYLE = `body { font: 18px/1.6 system-ui, sans-serif; margin: 48px }
  label { display: block; margin: 12px 0 }
  th, td { padding-right: 32px; text-align: left }
  [role=alert] { color: #b00020 }`;

const page = (body: string, status = 200): Response =>
  new Response(`<!doctype html><title>People</title><style>${STYLE}</style>${body}`, {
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

async function signIn(request: Request): Promise<Response> {
  const form = await request.formData();
  if (form.get("user") !== "ann" || form.get("password") !== "correct horse") {
    return page(`<p role="alert">Wrong user or password.</p>${SIGN_IN}`, 401);
  }
  return new Response(null, { status: 303, headers: { location: "/payroll", "set-cookie": SESSION } });
}

async function addPerson(request: Request): Promise<Response> {
  const form = await request.formData();
  // As on many real sites, a refusal comes with HTTP 200.
  if (!String(form.get("email")).endsWith("@hr.example")) {
    return page(`<p role="alert">Use an address at hr.example.</p>${FORM}`);
  }
  const name = String(form.get("name"));
  people.push(name);
  return page(`<p>Saved ${Bun.escapeHTML(name)}</p>`);
}

export function startSite(port: number | string): Bun.Server<undefined> {
  return Bun.serve({
    hostname: "127.0.0.1",
    port,
    routes: {
      "/login": { GET: () => page(SIGN_IN), POST: signIn },
      "/payroll": (request) =>
        request.headers.get("cookie")?.includes(SESSION)
          ? page(payroll(Number(new URL(request.url).searchParams.get("page") ?? 1)))
          : Response.redirect("/login"),
      "/new": () => page(FORM),
      "/people": {
        GET: () => page(`<h1>People</h1><ul>${people.map((name) => `<li>${Bun.escapeHTML(name)}`).join("")}</ul>`),
        POST: addPerson,
      },
    },
  });
}

if (import.meta.main) console.log(startSite(process.env.PORT ?? 3000).url.origin);
