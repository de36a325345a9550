// Other tools' cookie files, turned into the cookies of a storage state, which its schema then checks.
import { isObject } from "../core/json.ts";

/** Browser extensions have Chrome's own words for these. */
const SAME_SITE: Record<string, string> = { no_restriction: "None", unspecified: "Lax" };

function scoped(domain: string, withSubdomains: boolean): string {
  return `${withSubdomains ? "." : ""}${domain.replace(/^\./, "")}`;
}

/** A cookie as Cookie-Editor, EditThisCookie, Puppeteer or Selenium write it. */
export function fromExtension(cookie: unknown): unknown {
  if (!isObject(cookie)) return cookie;
  const { name, value, domain, path, httpOnly, secure, hostOnly, session, sameSite, partitionKey } = cookie;
  const own = {
    ...{ name, value, path, httpOnly, secure },
    domain: typeof domain === "string" && typeof hostOnly === "boolean" ? scoped(domain, !hostOnly) : domain,
    expires: session === true ? -1 : (cookie.expirationDate ?? cookie.expires ?? cookie.expiry),
    sameSite: SAME_SITE[String(sameSite).toLowerCase()] ?? sameSite,
    partitionKey: isObject(partitionKey) ? partitionKey.topLevelSite : partitionKey,
    _crHasCrossSiteAncestor: isObject(partitionKey) ? partitionKey.hasCrossSiteAncestor : undefined,
  };
  return Object.fromEntries(Object.entries(own).filter(([, given]) => given !== undefined && given !== null));
}

/** Netscape's cookies.txt, as curl, wget, yt-dlp and extensions write it. */
export function fromCookiesTxt(text: string, refuse: (why: string) => never): unknown[] {
  return text.split(/\r\n?|\n/).flatMap((whole, index) => {
    const line = whole.replace(/^ *(#HttpOnly_)?/i, "");
    if (!line.trim() || line.startsWith("#")) return [];
    const fields = /^(\S+)\t(true|false)\t([^\t]*)\t(true|false)\t(-?\d*(?:\.\d+)?)\t([^\t]*)(?:\t([^\t]*))?\s*$/i.exec(
      line,
    );
    if (!fields) refuse(`line ${index + 1} is not the seven fields of cookies.txt, separated by tabs.`);
    const [, domain = "", subdomains = "", path, secure = "", expires, name, value = ""] = fields;
    return {
      ...{ name: name?.trim(), value: value.trim(), path: path || "/" },
      domain: scoped(domain, /true/i.test(subdomains)),
      expires: Number(expires) > 0 ? Number(expires) : -1,
      httpOnly: /^ *#/.test(whole),
      secure: /true/i.test(secure),
    };
  });
}
