import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseStorageState } from "../../src/store/storage-state.ts";

const parse = (text) => parseStorageState(Buffer.from(text), "It");
const cookies = fc.array(
  fc.record({
    name: fc.stringMatching(/^\w{1,8}$/),
    value: fc.stringMatching(/^[\w=#%"]{0,8}$/),
    domain: fc.constantFrom("shop.test", ".shop.test"),
    path: fc.constantFrom("/", "/a b"),
    expires: fc.constantFrom(-1, 2_000_000_000),
    httpOnly: fc.boolean(),
    secure: fc.boolean(),
    sameSite: fc.constant("Lax"),
  }),
);

const asExtension = (all) =>
  JSON.stringify(
    all.map(({ expires, domain, ...cookie }) => ({
      ...cookie,
      ...{
        domain: domain.replace(/^\./, ""),
        hostOnly: !domain.startsWith("."),
        sameSite: "unspecified",
        storeId: null,
      },
      ...(expires < 0 ? { session: true } : { session: false, expirationDate: expires }),
    })),
  );
const asTxt = (all) => {
  const flag = (on) => (on ? "TRUE" : "FALSE");
  const lines = all.map(({ name, value, domain, path, expires, httpOnly, secure }) =>
    [
      (httpOnly ? "#HttpOnly_" : "") + domain,
      flag(domain[0] === "."),
      path,
      flag(secure),
      Math.max(0, expires),
      name,
      value,
    ].join("\t"),
  );
  return ["# Netscape HTTP Cookie File", "", ...lines, ""].join("\n");
};

test("an extension's array and cookies.txt give the cookies that a storage state would, however they were saved", () => {
  const saved = fc.constantFrom(
    String,
    (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
    (text) => text.replace(/\t$/gm, ""),
  );
  fc.assert(
    fc.property(cookies, fc.constantFrom(asExtension, asTxt), saved, (all, format, save) => {
      expect(parse(save(format(all))).cookies).toEqual(all);
    }),
    { seed: 21 },
  );
});

test("an extension's words for SameSite and partitions are understood", () => {
  const cookie = { name: "a", value: "b", domain: "a.test", secure: true };
  const exported = [
    { ...cookie, sameSite: "no_restriction", partitionKey: { topLevelSite: "https://top.test" } },
    { ...cookie, sameSite: null, partitionKey: null },
  ];
  expect(parse(JSON.stringify(exported)).cookies).toMatchObject([
    { sameSite: "None", partitionKey: "https://top.test" },
    { sameSite: "Lax" },
  ]);
});

test.each([
  ["# Netscape HTTP Cookie File\na.test TRUE / FALSE 0 id hunter2", "line 2"],
  ["id=hunter2; theme=dark", "line 1"],
  ['[{"name": "id", "value": "hunter2"}]', "domain"],
  ['{"cookies": [], "origins": [{"origin": "https://a.test", "indexedDB": [{"name": "hunter2"}]}]}', "indexedDB.0"],
])("%j is refused by place, and not quoted", (text, place) => {
  expect(() => parse(text)).toThrow(new RegExp(`^(?!.*hunter2).*${place}`));
});

test("what a storage state holds and Errand cannot use is named", () => {
  const state = {
    cookies: [],
    credentials: [{}],
    origins: [{ origin: "https://a.test", localStorage: [], opfs: [{}] }],
  };
  expect(parse(JSON.stringify(state)).omitted).toEqual([
    expect.stringContaining("passkeys"),
    expect.stringContaining("OPFS"),
  ]);
});
