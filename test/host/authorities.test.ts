import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { runErrand, startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { newContext } from "./support.ts";

const dir = tempDir({
  "index.txt": "",
  "ca.cnf": `[ca]\ndefault_ca = own\n[own]\ndatabase = index.txt\nnew_certs_dir = .\nrand_serial = yes\nunique_subject = no
default_md = sha256\npolicy = any\ncopy_extensions = copy\n[any]\ncommonName = supplied\n`,
});
const openssl = (...args) => Bun.$`openssl ${args.flatMap((arg) => arg.split(" "))}`.cwd(dir).quiet();
const NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
for (const name of ["company", "spare", "stranger"])
  await openssl("req -x509", NEW_KEY, `-days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`);

async function siteSignedBy(authority, host, dates = "-days 1") {
  const name = crypto.randomUUID();
  await openssl(
    "req",
    NEW_KEY,
    `-subj /CN=${host} -addext subjectAltName=DNS:${host} -keyout ${name}.key -out ${name}.csr`,
  );
  const signer = `-cert ${authority}.pem -keyfile ${authority}.key`;
  await openssl("ca -batch -notext -config ca.cnf", signer, dates, `-in ${name}.csr -out ${name}.pem`);
  const tls = { key: Bun.file(join(dir, `${name}.key`)), cert: Bun.file(join(dir, `${name}.pem`)) };
  return startSite({ "/": "<p>Intranet" }, { tls });
}

const sites = {
  good: await siteSignedBy("company", "localhost"),
  "another name": await siteSignedBy("company", "other.test"),
  expired: await siteSignedBy("company", "localhost", "-startdate 20200101000000Z -enddate 20200201000000Z"),
  ERRAND_BROWSER_CA: await siteSignedBy("stranger", "localhost"),
};
const pem = (name) => Bun.file(join(dir, `${name}.pem`)).text();
const bundle = `\uFEFF# Our authorities\n${await pem("spare")}${await pem("company")}`.replaceAll("\n", "\r\n");
const onLinux = test.skipIf(process.platform !== "linux");
const errand = await startErrand({ BROWSER_CA: "ca.pem" }, { files: { "ca.pem": bundle } });
afterAll(() => Promise.all([errand.stop(), ...Object.values(sites).map((site) => site.stop())]));

const open = (name) => newContext(errand).text("browser.open", { url: `https://localhost:${sites[name].port}` });

onLinux("a page signed by an added authority opens", async () => {
  expect(await open("good")).toContain("Intranet");
});

onLinux.each(["another name", "expired", "ERRAND_BROWSER_CA"])("every other check holds: %s", async (cause) => {
  await expect(open(cause)).rejects.toThrow(cause);
  expect(sites[cause].requests).toEqual([]);
});

onLinux.each([
  ["not PEM", "holds no PEM certificate"],
  ["-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----", "certificate 1 is damaged"],
])("a file that cannot be used is named", async (text, cause) => {
  const { stdout, code } = await runErrand(["doctor"], {
    cwd: tempDir({ "ca.pem": text }),
    settings: { BROWSER_CA: "ca.pem" },
  });
  expect([code, stdout]).toEqual([1, expect.stringContaining(cause)]);
});
