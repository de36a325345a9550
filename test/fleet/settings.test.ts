import { expect, test } from "bun:test";
import { Kvm } from "@nats-io/kv";
import { connect } from "@nats-io/transport-node";
import { runErrand, tempDir } from "../support/errand.ts";
import { startScripted } from "../tasks/support.ts";
import { startNats } from "./nats.ts";
import { readiness, startFleet } from "./support.ts";

async function refusal(settings) {
  const { code, stderr } = await runErrand(["serve"], { settings: { TASK_MODE: "tools", PORT: 0, ...settings } });
  expect(code).toBe(1);
  return stderr;
}

async function expectToWork(settings) {
  await using node = await startScripted(settings);
  expect((await node.run(`return "hi"`)).output).toBe("hi");
  return node.log();
}

test("a token or a password gets in and stays out of the log, and a wrong one stops start-up", async () => {
  await using byToken = await startNats(["--auth", "t0ken"]);
  await using byPassword = await startNats(["--user", "ann", "--pass", "p@ss"]);
  const logs = await Promise.all([
    expectToWork({ NATS_URL: byToken.url, NATS_TOKEN: "t0ken" }),
    expectToWork({ NATS_URL: byPassword.url.replace("//", "//ann:p%40ss@") }),
  ]);
  expect(logs.join()).not.toMatch(/t0ken|p@ss|p%40ss/);
  expect(await refusal({ NATS_URL: byToken.url, NATS_TOKEN: "wrong" })).toContain("ERRAND_NATS_TOKEN");
});

test("a node waits until older ones have left, and refuses the streams of a newer one", async () => {
  await using nats = await startNats();
  await using fleet = await startFleet(nats, 1);
  const nc = await connect({ servers: nats.url });
  const bucket = (part) => new Kvm(nc).open(`${fleet.name}_v1_${part}`);
  const [nodes, records] = [await bucket("nodes"), await bucket("records")];
  await nodes.put("old", JSON.stringify({ backlog: 0 }));
  const node = await fleet.join();
  expect((await node.fetch("/readyz")).status).toBe(503);
  expect(node.log()).toContain("older version");
  await nodes.put("old", JSON.stringify({ backlog: 0, left: true }));
  await readiness(node, true);
  await records.put("format", String(Number((await records.get("format")).string()) + 1));
  await nc.close();
  expect(await refusal({ NATS_URL: nats.url, FLEET_NAME: fleet.name })).toContain("written by a newer Errand");
});

test("TLS is verified both ways, and never silently left out", async () => {
  const dir = tempDir();
  const [cert, key] = [`${dir}/cert.pem`, `${dir}/key.pem`];
  const subject = ["-subj", "/CN=nats", "-addext", "subjectAltName=IP:127.0.0.1"];
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${key} -out ${cert} ${subject}`.quiet();
  await using secure = await startNats(["--tlsverify", "--tlscert", cert, "--tlskey", key, "--tlscacert", cert]);
  await using plain = await startNats();
  const client = { NATS_TLS_CERT: cert, NATS_TLS_KEY: key };
  await expectToWork({ NATS_URL: secure.url, NATS_TLS_CA: cert, ...client });
  expect(await refusal({ NATS_URL: secure.url, ...client })).toContain("ERRAND_NATS_TLS_CA");
  expect(
    await refusal({ NATS_URL: secure.url.replace("127.0.0.1", "localhost"), NATS_TLS_CA: cert, ...client }),
  ).toContain("ERRAND_NATS_TLS_CA");
  expect(await refusal({ NATS_URL: plain.url.replace("nats:", "tls:") })).toContain("TLS");
});

test("settings that cannot work stop start-up, by name", async () => {
  await using nats = await startNats();
  await using bare = await startNats(["-js=false"]);
  const cases = {
    ERRAND_SINGLE_CONTEXT: { SINGLE_CONTEXT: 1 },
    ERRAND_NATS_REPLICAS: { NATS_REPLICAS: 3 },
    ERRAND_FLEET_NAME: { FLEET_NAME: "a.b" },
    ERRAND_NATS_CREDS: { NATS_CREDS: "missing.creds" },
    ERRAND_NATS_URL: { NATS_URL: nats.url.replace("nats:", "http:") },
    "--jetstream": { NATS_URL: bare.url },
  };
  for (const [name, settings] of Object.entries(cases))
    expect(await refusal({ NATS_URL: nats.url, ...settings })).toContain(name);
});

test("`errand run` stays on its machine, and says so", async () => {
  await using nats = await startNats();
  const settings = { NATS_URL: nats.url, TASK_MODE: "tools", HEADLESS_SCRIPT: "s.js" };
  const { stdout, stderr } = await runErrand(["run", "x"], {
    settings,
    cwd: tempDir({ "s.js": `export default () => "hi";` }),
  });
  expect(stdout.trim()).toBe("hi");
  expect(stderr).toContain("this machine alone");
  expect((await nats.monitor("varz")).total_connections).toBe(0);
});
