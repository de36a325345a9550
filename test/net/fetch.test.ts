import { afterAll, expect, test } from "bun:test";
import { Egress } from "../../src/net/egress.ts";
import { ROOT } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { certificateFor, startUpstream } from "./support.ts";

const site = startSite({
  "/": "home",
  "/go": ({ url }) => {
    const query = new URL(url).searchParams;
    return new Response(null, { status: Number(query.get("status") ?? 302), headers: { location: query.get("to") } });
  },
  "/loop": () => Response.redirect("/loop"),
  "/hang": () => new Promise(() => {}),
});
afterAll(() => site.stop());

const hosts = ["a.test", "b.test"];
const policy = { domainAllowlist: hosts, privateHosts: hosts, allowPrivateNetwork: false };
const egress = new Egress({}, async () => ["127.0.0.1"]);
const at = (host, path = "/") => `http://${host}:${site.port}${path}`;

test("it connects to the address that was checked, asking DNS once, and keeps the name", async () => {
  const answers = [["127.0.0.1"]];
  const response = await new Egress({}, async () => answers.pop()).fetch(at("a.test"), {}, policy);
  expect([await response.text(), response.url]).toEqual(["home", at("a.test")]);
  expect(site.requests.at(-1).headers.get("host")).toBe(`a.test:${site.port}`);
});

test("a redirect is checked before it is followed", async () => {
  for (const to of [at("localhost"), "file:///dev/null"]) {
    await expect(egress.fetch(at("a.test", `/go?to=${to}`), {}, policy)).rejects.toMatchObject({ kind: "forbidden" });
    expect(site.requests.at(-1).path).toBe("/go");
  }
  await expect(egress.fetch(at("a.test", "/loop"), {}, policy)).rejects.toThrow("redirected more than 10 times");
});

test("a body follows only a 307 or 308, and credentials stay with their origin", async () => {
  const arrival = async (status, to) => {
    const init = { method: "POST", body: "hi", headers: { authorization: "k", "x-token": "t" } };
    await egress.fetch(at("a.test", `/go?status=${status}&to=${to}`), init, policy);
    const { method, body, headers } = site.requests.at(-1);
    return [method, body, headers.get("authorization"), headers.get("x-token")];
  };
  expect(await arrival(307, "/")).toEqual(["POST", "hi", "k", "t"]);
  expect(await arrival(308, at("b.test"))).toEqual(["POST", "hi", null, null]);
  expect(await arrival(303, "/")).toEqual(["GET", "", "k", "t"]);
});

test("a closed port is a passing fault, and an abort keeps its reason", async () => {
  const gone = startSite({});
  await gone.stop();
  await expect(egress.fetch(`http://a.test:${gone.port}/`, {}, policy)).rejects.toMatchObject({
    kind: "unavailable",
    message: `Could not reach a.test:${gone.port}: the connection was refused.`,
  });
  const hung = egress.fetch(at("a.test", "/hang"), { signal: AbortSignal.timeout(20) }, policy);
  await expect(hung).rejects.toMatchObject({ name: "TimeoutError" });
});

test("a certificate must be for the name, directly and through an upstream proxy", async () => {
  const { path, tls } = await certificateFor("a.test");
  const secure = startSite({ "/": "secure" }, { tls });
  const upstream = await startUpstream();
  // Only a new process can be told to trust another authority.
  const program = `
    import { Egress } from "${ROOT}/src/net/egress.ts";
    for (const env of [{}, { HTTPS_PROXY: "${upstream.url}" }]) for (const host of ["a.test", "b.test"]) {
      const reply = new Egress(env, async () => ["127.0.0.1"]).fetch("https://" + host + ":${secure.port}", {}, ${JSON.stringify(policy)});
      console.log(await reply.then((response) => response.text(), (error) => error.cause.code));
    }`;
  const output = await Bun.$`${process.execPath} -e ${program}`.env({ NODE_EXTRA_CA_CERTS: path }).text();
  secure.stop();
  upstream.stop();
  expect(output).toBe("secure\nERR_TLS_CERT_ALTNAME_INVALID\n".repeat(2));
  expect(upstream.asked).toEqual(hosts.map((host) => `CONNECT ${host}:${secure.port} ${upstream.credentials}`));
});
