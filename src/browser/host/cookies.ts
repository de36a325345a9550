import type { Protocol } from "puppeteer-core";
import type { StorageState } from "../../core/browser.ts";
import type { Connection } from "./launch.ts";

/** Playwright writes a partitioned cookie with these two further fields. */
type Cookie = StorageState["cookies"][number] & { partitionKey?: string; _crHasCrossSiteAncestor?: boolean };

export async function readCookies(connection: Connection, browserContextId?: string): Promise<Cookie[]> {
  const { cookies } = await connection.send("Storage.getCookies", { browserContextId });
  return cookies.map(({ name, value, domain, path, expires, httpOnly, secure, sameSite = "Lax", partitionKey }) => ({
    ...{ name, value, domain, path, expires, httpOnly, secure, sameSite },
    ...(partitionKey && {
      partitionKey: partitionKey.topLevelSite,
      _crHasCrossSiteAncestor: partitionKey.hasCrossSiteAncestor,
    }),
  }));
}

function asParam({
  partitionKey,
  _crHasCrossSiteAncestor = true,
  expires,
  ...cookie
}: Cookie): Protocol.Network.CookieParam {
  return {
    ...cookie,
    ...(expires >= 0 && { expires }),
    // Chromium drops such a cookie, which other browsers' exports are full of.
    ...(cookie.sameSite === "None" && !cookie.secure && { sameSite: undefined }),
    ...(partitionKey && {
      partitionKey: { topLevelSite: partitionKey, hasCrossSiteAncestor: _crHasCrossSiteAncestor },
    }),
  };
}

/** Gives the names of the cookies that Chromium refused. */
export async function writeCookies(
  connection: Connection,
  browserContextId: string | undefined,
  cookies: Cookie[],
): Promise<string[]> {
  const accepted = (some: Cookie[]): Promise<boolean> =>
    connection.send("Storage.setCookies", { browserContextId, cookies: some.map(asParam) }).then(Boolean, () => false);
  if (cookies.length === 0 || (await accepted(cookies))) return [];
  // One bad cookie fails them all.
  const results = await Promise.all(cookies.map((cookie) => accepted([cookie])));
  return cookies.filter((_, index) => !results[index]).map(({ name }) => name);
}
