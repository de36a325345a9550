import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { classify } from "../../src/net/address.ts";
import { Egress } from "../../src/net/egress.ts";
import { readUpstreams } from "../../src/net/upstream.ts";

// Nothing here connects: `check` only decides, and names are looked up in a table.
const OPEN = { domainAllowlist: [], privateHosts: [], allowPrivateNetwork: false };
const LAN = { ...OPEN, allowPrivateNetwork: true };
const listing = (...hosts) => ({ ...OPEN, domainAllowlist: hosts, privateHosts: hosts });
const egressWith = (table, env = {}) => new Egress(env, async (host) => table[host] ?? Promise.reject(new Error()));
const verdict = (egress, url, policy) =>
  egress.check(url, policy).then(
    () => "allowed",
    (error) => `${error.kind}: ${error.message}`,
  );
const seeded = { seed: 8, numRuns: 300 };

test.each([
  ["public", "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808"],
  [
    "private",
    "127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 240.0.0.1 ::1 fd12::1 fec0::1",
  ],
  [
    "blocked",
    "169.254.169.254 0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 :: fe80::1 ff02::1 100.100.100.200 fd00:ec2::254",
  ],
])("%s addresses", (kind, addresses) => {
  for (const address of addresses.split(" ")) expect([address, classify(address)]).toEqual([address, kind]);
});

const octet = fc.integer({ min: 0, max: 255 });
const anyIpv4 = fc
  .tuple(fc.oneof(fc.constantFrom([127, 0], [10, 1], [169, 254], [192, 168]), fc.tuple(octet, octet)), octet, octet)
  .map((parts) => parts.flat());

test("every spelling of an address gets the verdict of the address", async () => {
  const egress = egressWith({});
  await fc.assert(
    fc.asyncProperty(anyIpv4, fc.constantFrom(OPEN, LAN), async ([a, b, c, d], policy) => {
      const number = ((a * 256 + b) * 256 + c) * 256 + d;
      const hex = `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
      const spellings = [
        ...[`${number}`, `0x${number.toString(16)}`, `0${a.toString(8)}.${b}.${c}.${d}`, `${a}.${b}.${c * 256 + d}`],
        ...[`${a}.${b}.${c}.${d}.`, `user@${a}.${b}.${c}.${d}`, `${a}。${b}。${c}。${d}`],
        ...[`[::ffff:${hex}]`, `[::${hex}]`, `[64:ff9b::${hex}]`, `[2002:${hex}::1]`],
      ];
      const kindOf = async (host) => (await verdict(egress, `http://${host}/`, policy)).split(":")[0];
      const expected = await kindOf(`${a}.${b}.${c}.${d}`);
      for (const host of spellings) expect([host, await kindOf(host)]).toEqual([host, expected]);
    }),
    seeded,
  );
});

test("a name covers its subdomains, and only one listed exactly may be private", async () => {
  const egress = egressWith({
    "shop.test": ["10.0.0.1"],
    "www.shop.test": ["8.8.8.8"],
    "admin.shop.test": ["10.0.0.2"],
    "myshop.test": ["8.8.8.8"],
  });
  const policy = listing("shop.test");
  expect(await verdict(egress, "https://SHOP.test./", policy)).toBe("allowed");
  expect(await verdict(egress, "https://www.shop.test/", policy)).toBe("allowed");
  expect(await verdict(egress, "https://admin.shop.test/", policy)).toMatch(
    /^forbidden: admin\.shop\.test .*private.*ERRAND_POLICY_ALLOW_PRIVATE_NETWORK/,
  );
  expect(await verdict(egress, "https://myshop.test/", policy)).toMatch(
    /^forbidden: myshop\.test .*ERRAND_POLICY_DOMAIN_ALLOWLIST/,
  );
});

test("a private host with a port allows that port alone", async () => {
  const policy = { ...OPEN, privateHosts: ["localhost:3000"] };
  expect(await verdict(egressWith({}), "http://localhost:3000/", policy)).toBe("allowed");
  expect(await verdict(egressWith({}), "http://localhost:3001/", policy)).toStartWith("forbidden");
  expect(await verdict(egressWith({}), "http://127.0.0.1:3000/", policy)).toStartWith("forbidden");
});

test("a name off the allow-list is not even looked up", async () => {
  const asked = [];
  const egress = new Egress({}, async (host) => (asked.push(host) ? ["8.8.8.8"] : []));
  await verdict(egress, "http://data.leak.test/", listing("shop.test"));
  await verdict(egress, "http://shop.test/", listing("shop.test"));
  expect(asked).toEqual(["shop.test"]);
});

test("of a name's addresses, only those that pass are kept", async () => {
  const egress = egressWith({ "mixed.test": ["127.0.0.1", "8.8.8.8", "169.254.169.254"] });
  expect((await egress.check("http://mixed.test/", OPEN)).addresses).toEqual(["8.8.8.8"]);
  expect(await verdict(egress, "http://missing.test/", OPEN)).toMatch(/^unavailable: .*missing\.test/);
});

test("no policy allows link-local addresses, Errand's own ports or other schemes", async () => {
  const egress = egressWith({ "meta.test": ["169.254.169.254"], "self.test": ["127.0.0.2"] });
  egress.addOwnPort(8080);
  const policy = { ...listing("meta.test", "self.test", "localhost", "[::1]", "8.8.8.8"), allowPrivateNetwork: true };
  const urls = ["http://meta.test/", "http://self.test:8080/", "http://localhost:8080/", "http://[::1]:8080/"];
  for (const url of [...urls, "file:///etc/hostname", "chrome://version", "view-source:http://localhost/", "data:,x"]) {
    expect(await verdict(egress, url, policy)).toStartWith("forbidden");
  }
  expect(await verdict(egress, "http://localhost:8081/", policy)).toBe("allowed");
  expect(await verdict(egress, "http://8.8.8.8:8080/", policy)).toBe("allowed");
});

test("behind a proxy, a name need not resolve here, and every address that it has must pass", async () => {
  const egress = egressWith({ "mixed.test": ["8.8.8.8", "10.0.0.1"] }, { HTTPS_PROXY: "proxy.test:3128" });
  expect(await verdict(egress, "https://far.test/", OPEN)).toBe("allowed");
  for (const host of ["mixed.test", "intranet", "wiki.corp", "metadata.google.internal"]) {
    expect(await verdict(egress, `https://${host}/`, OPEN)).toStartWith("forbidden");
  }
});

test("NO_PROXY takes names, ports, addresses and ranges", () => {
  const upstreams = readUpstreams({ https_proxy: "http://p.test", NO_PROXY: ".a.test, B.test:8443,10.0.0.0/8,::1," });
  const direct = (host, port = 443) => !upstreams({ host, port }).tls;
  expect([
    direct("a.test"),
    direct("x.a.test"),
    direct("b.test", 8443),
    direct("10.2.3.4"),
    direct("[::1]"),
  ]).not.toContain(false);
  expect([direct("ba.test"), direct("b.test"), direct("11.0.0.1")]).not.toContain(true);
});

test("a bad proxy variable is refused without showing it", () => {
  expect(() => new Egress({ HTTPS_PROXY: "socks5://me:hunter2@p.test" })).toThrow(/^HTTPS_PROXY (?!.*hunter2)/);
});
