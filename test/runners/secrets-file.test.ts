import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { loadSecrets } from "../../src/tools/secrets/index.ts";
import { tempDir } from "../support/errand.ts";

const load = (text) => loadSecrets(join(tempDir({ "s.toml": text }), "s.toml"));
const holding = (value, domains = ["a.test"]) =>
  load(`[pw]\nvalue = ${JSON.stringify(value)}\ndomains = ${JSON.stringify(domains)}`);
const PW = "{{secret:pw}}";

const ENCODINGS = [
  (value) => value,
  (value) => value.toUpperCase(),
  (value) => value.toLowerCase(),
  (value) => value.normalize("NFD"),
  (value) => value.replace(/ +/g, " "),
  encodeURI,
  encodeURIComponent,
  escape,
  (value) => encodeURIComponent(encodeURIComponent(value)),
  (value) => new URLSearchParams({ v: value }).toString().slice(2),
  Bun.escapeHTML,
  (value) => JSON.stringify(value).slice(1, -1),
  (value) => JSON.stringify(JSON.stringify(value)).slice(3, -3),
  (value) => value.replace(/[\\*_[\]|`]/g, "\\$&"),
  (value) => Buffer.from(value).toString("hex"),
];

test("any value is masked in every encoding, and masking twice changes nothing", async () => {
  const unit = fc.oneof(fc.string({ minLength: 1, maxLength: 1 }), fc.constantFrom(..."éßÖж密😀%\\&+"));
  const values = fc.string({ unit, minLength: 6, maxLength: 150, size: "medium" }).map((value) => `x${value}y`);
  await fc.assert(
    fc.asyncProperty(values, async (value) => {
      const { mask } = await holding(value);
      for (const encode of ENCODINGS) expect(mask(mask(`« ${encode(value)} »`))).toMatch(/^« (\{\{secret:pw\}\})+ »$/);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.each([
  ["4111111111111111", "Card 4111 1111 1111 1111.", `Card ${PW}.`],
  ["correct-horse-battery", "Hi correct-horse-ba… bye", `Hi ${PW}… bye`],
  ["correct-horse-battery", "Hi correct-guess… bye", `Hi ${PW}… bye`],
  ["correct-horse-battery", "Hi …rse-battery bye", `Hi …${PW} bye`],
  ["correct-horse-battery", "Hi correct-horse-b bye", `Hi ${PW} bye`],
  ["correct-horse-battery", "Hi correct-**horse**-battery", `Hi ${PW}`],
  ["Tr0ub&dor/é3", "/u/tr0ub-dor-e3 Tr0ub&dor_é3.txt", `/u/${PW} ${PW}.txt`],
  ["password123", "Forgot your password?", "Forgot your password?"],
  ["123", '[e123] "123" 41234 ?a=%20123', `[e123] "${PW}" 41234 ?a=%20${PW}`],
  ["secret", `a secret ${PW}`, `a ${PW} ${PW}`],
])("with the value %j, %j is shown as %j", async (value, text, shown) => {
  expect((await holding(value)).mask(text)).toBe(shown);
});

test("a value is found at any offset of base64", async () => {
  const { mask } = await holding("hunter2?>~hunter2");
  for (const user of ["a:", "ab:", "abc:"]) {
    for (const form of ["base64", "base64url"]) {
      expect(mask(Buffer.from(`${user}hunter2?>~hunter2`).toString(form))).toMatch(/^.{0,6}\{\{secret:pw\}\}.{0,3}$/);
    }
  }
});

test.each([
  ["Shop.Test", "https://shop.test", true],
  ["shop.test", "https://shop.test:8443", true],
  ["shop.test", "http://shop.test", false],
  ["shop.test", "https://www.shop.test", false],
  ["shop.test", "https://shop.test.evil.test", false],
  ["shop.test", "null", false],
  ["*.shop.test", "https://www.shop.test", true],
  ["*.shop.test", "https://myshop.test", false],
  ["http://shop.test/", "http://shop.test", true],
  ["https://shop.test", "https://shop.test:8443", false],
  ["127.0.0.1", "http://127.0.0.1:81", true],
  ["127.0.0.1:80", "http://127.0.0.1:81", false],
])("bound to %s, typing at %s is allowed: %p", async (domain, origin, allowed) => {
  const { reveal } = await holding("$&hunter2", [domain]);
  if (allowed) expect(await reveal(`a${PW}b`, origin)).toBe("a$&hunter2b");
  else await expect(reveal(PW, origin)).rejects.toThrow("may be typed only on");
});

test("a file from a Windows editor loads, and an unknown name lists the known", async () => {
  const secrets = await load("\uFEFF[pw]\r\nValue = 'a\\b c'\r\nDomains = 'a.test'\r\n");
  expect(await secrets.reveal(PW, "https://a.test")).toBe("a\\b c");
  await expect(secrets.reveal("{{secret:pw:totp}}", "https://a.test")).rejects.toThrow(`The secrets are: ${PW}`);
});

test.each([
  ["[pw]\r\ndomains = [\r\n'a.test']\r\nvalue = hunter2\r\n", "not valid TOML from line 4"],
  ["pw = 'hunter2'", "must be a table"],
  ["[pw]\nvalue = 'hunter2'", "needs domains"],
  ["[pw]\nvalue = 1234\ndomains = ['a.test']", "in quotes"],
  ["[pw]\nvalue = 'hunter2'\ndomain = 'a.test'", "domain is not one of"],
  ["[pw]\nvalue = 'hunter2'\ndomains = ['a.test/login']", "no path"],
  ["[pw]\nvalue = 'hunter2'\ndomains = ['*.com']", "not a host"],
  ["[pw]\ntotp = 'hunter2!'\ndomains = ['a.test']", "base32"],
])("%j is refused without quoting the value", async (text, cause) => {
  const { message } = await load(text).catch((error) => error);
  expect(message).toContain(cause);
  expect(message).not.toContain("hunter2");
});
