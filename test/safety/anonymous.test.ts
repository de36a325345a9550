import { afterAll, expect, test } from "bun:test";
import { requireDirectLoopback } from "../../src/api/http/anonymous.ts";
import { grpcStatus } from "./grpc.ts";
import { rawRequest } from "./raw-http.ts";
import { EVERY_PORT, startScripted } from "./support.ts";

const errand = await startScripted(EVERY_PORT);
afterAll(() => errand.stop());
const { grpc, ...httpUrls } = errand.urls;
const { port } = new URL(errand.url);
const list = (headers, url = errand.url) => rawRequest(url, { path: "/tasks", headers });

test.each([
  {},
  { host: `localhost:${port}` },
  { host: `LOCALHOST:${port}`, origin: `http://localhost:${port}` },
  { host: `[::1]:${port}` },
  { origin: errand.url, "sec-fetch-site": "same-origin" },
  { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" },
])("a direct loopback caller is served: %j", async (headers) => {
  expect((await list(headers)).status).toBe(200);
});

test.each([
  ...["evil.test", `evil.test:${port}`, "localhost.evil.test", "127.0.0.1.evil.test"].map((host) => [
    { host },
    "another Host",
  ]),
  ...["null", "http://evil.test", `https://127.0.0.1:${port}`, `http://localhost:${port}`, "http://127.0.0.1:1"].map(
    (origin) => [{ origin }, "another Origin"],
  ),
  [{ "sec-fetch-site": "cross-site", "sec-fetch-dest": "script" }, "another Origin"],
  [{ "sec-fetch-site": "same-site", "sec-fetch-dest": "iframe" }, "another Origin"],
  ...["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"].map((name) => [
    { [name]: "127.0.0.1" },
    "forwarded",
  ]),
])("%j is refused on every port, with the cause and the remedy", async (headers, cause) => {
  for (const url of Object.values(httpUrls)) {
    const { status, body } = await list(headers, url);
    expect([status, body]).toEqual([401, expect.stringMatching(`${cause}.*ERRAND_A2A_TOKEN`)]);
  }
});

test("a form on another site starts no task, and no reply allows another origin", async () => {
  const headers = { origin: "http://evil.test", "content-type": "application/x-www-form-urlencoded" };
  for (const method of ["OPTIONS", "POST"]) {
    const { status, head } = await rawRequest(errand.url, { method, path: "/tasks", headers, body: '{"task":"a"}' });
    expect(status).toBe(401);
    expect(head).not.toMatch(/access-control/i);
  }
  expect(await (await errand.fetch("/tasks")).json()).toEqual([]);
});

test("gRPC has the same rules", async () => {
  const status = (more) => grpcStatus(grpc, "ListTasks", more);
  expect(await status()).toBe("OK");
  expect(await status({ headers: { "x-forwarded-for": "127.0.0.1" } })).toBe("UNAUTHENTICATED");
  expect(await status({ headers: { origin: "http://evil.test" } })).toBe("UNAUTHENTICATED");
  expect(await status({ options: { "grpc.default_authority": "evil.test" } })).toBe("UNAUTHENTICATED");
});

test("only a loopback peer is direct, whatever Host it names", () => {
  const from = (peer) => () =>
    requireDirectLoopback({ headers: new Headers({ host: "localhost" }), address: () => peer });
  for (const peer of ["127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1"]) expect(from(peer)).not.toThrow();
  for (const peer of ["192.0.2.1", "::ffff:192.0.2.1", "::11", "2001:db8::1"])
    expect(from(peer)).toThrow("another machine");
  expect(from(undefined)).toThrow("address is unknown");
});

test("ALLOW_ANONYMOUS serves a proxy's requests, and still no other site's page", async () => {
  await using open = await startScripted({ ALLOW_ANONYMOUS: 1 });
  const proxied = { host: "errand.test", "x-forwarded-for": "192.0.2.1", "x-forwarded-proto": "https" };
  expect((await list(proxied, open.url)).status).toBe(200);
  expect((await list({ ...proxied, origin: "https://errand.test" }, open.url)).status).toBe(200);
  expect((await list({ ...proxied, origin: "https://evil.test" }, open.url)).status).toBe(401);
});
