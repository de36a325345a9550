// A small site to try the flows on. Usage: bun site.ts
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

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: process.env.PORT ?? 3000,
  routes: {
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
