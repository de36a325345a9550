import { dlopen, type Pointer, ptr } from "bun:ffi";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ErrandError, messageOf } from "../../core/error.ts";

const NSS = {
  NSS_InitReadWrite: { args: ["ptr"], returns: "i32" },
  NSS_Shutdown: { returns: "i32" },
  PK11_GetInternalKeySlot: { returns: "ptr" },
  PK11_NeedUserInit: { args: ["ptr"], returns: "i32" },
  PK11_InitPin: { args: ["ptr", "ptr", "ptr"], returns: "i32" },
  PK11_ImportCert: { args: ["ptr", "ptr", "u64", "ptr", "i32"], returns: "i32" },
  PK11_FreeSlot: { args: ["ptr"] },
  CERT_GetDefaultCertDB: { returns: "ptr" },
  CERT_NewTempCertificate: { args: ["ptr", "ptr", "ptr", "i32", "i32"], returns: "ptr" },
  CERT_DecodeTrustString: { args: ["ptr", "ptr"], returns: "i32" },
  CERT_ChangeCertTrust: { args: ["ptr", "ptr", "ptr"], returns: "i32" },
  CERT_DestroyCertificate: { args: ["ptr"] },
} as const;

/** In certutil's notation: for TLS servers, as an authority or as a server's own self-signed certificate. */
const TRUST = "CP,,";

function refuse(problem: string): never {
  throw new ErrandError("failed", `ERRAND_BROWSER_CA ${problem}.`);
}

function readCertificates(path: string): Buffer[] {
  if (!existsSync(path)) refuse(`names ${path}, which does not exist`);
  const blocks = readFileSync(path, "utf8").matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g);
  const certificates = [...blocks].map(([, base64 = ""]) => Buffer.from(base64, "base64"));
  if (certificates.length > 0) return certificates;
  return refuse(`names ${path}, which holds no PEM certificate. For a DER file: openssl x509 -inform der -in FILE`);
}

function loadNss(): ReturnType<typeof dlopen<typeof NSS>>["symbols"] {
  if (process.platform !== "linux") refuse("works only on Linux. Here, add the authority to the system's keychain");
  try {
    return dlopen("libnss3.so", NSS).symbols;
  } catch (error) {
    return refuse(`needs Chromium's NSS library, libnss3, on the library path: ${messageOf(error)}`);
  }
}

const cString = (text: string): Buffer => Buffer.from(`${text}\0`);

/** A SECItem: a type, a pointer and a length. */
function secItem(bytes: Buffer): BigUint64Array {
  return new BigUint64Array([0n, BigInt(ptr(bytes)), BigInt(bytes.length)]);
}

/**
 * Makes `home` a home folder whose NSS database trusts a PEM file's certificates, and what the user's own does.
 * That is Chromium's only way to add an authority: its switches can only turn checks off.
 */
export function trustAuthorities(path: string, home: string): void {
  const certificates = readCertificates(path);
  const nss = loadNss();
  const dir = join(home, ".pki/nssdb");
  mkdirSync(dir, { recursive: true });
  const own = [".pki/nssdb", ".local/share/pki/nssdb"].map((folder) => join(homedir(), folder)).find(existsSync);
  // pkcs11.txt holds the folder's own path.
  if (own) cpSync(own, dir, { recursive: true, filter: (file) => !file.endsWith("pkcs11.txt") });
  if (nss.NSS_InitReadWrite(cString(`sql:${dir}`)) !== 0) refuse("could not be used: NSS did not open its database");
  const slot = nss.PK11_GetInternalKeySlot() as Pointer;
  try {
    if (nss.PK11_NeedUserInit(slot)) nss.PK11_InitPin(slot, null, null);
    const database = nss.CERT_GetDefaultCertDB();
    const trust = new Uint32Array(3);
    nss.CERT_DecodeTrustString(trust, cString(TRUST));
    for (const [index, der] of certificates.entries()) {
      const certificate = nss.CERT_NewTempCertificate(database, secItem(der), null, 0, 1);
      if (!certificate) refuse(`names ${path}, whose certificate ${index + 1} is damaged`);
      const failed =
        nss.PK11_ImportCert(slot, certificate, 0, cString(`errand-${index}`), 0) ||
        nss.CERT_ChangeCertTrust(database, certificate, trust);
      nss.CERT_DestroyCertificate(certificate);
      if (failed) refuse(`could not be used: NSS did not store certificate ${index + 1}`);
    }
  } finally {
    nss.PK11_FreeSlot(slot);
    nss.NSS_Shutdown();
  }
}
