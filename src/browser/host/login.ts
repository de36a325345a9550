import type { Protocol } from "puppeteer-core";
import type { StorageState } from "../../core/browser.ts";
import { within } from "../../core/time.ts";
import { webUrl } from "../../net/rules.ts";
import { readCookies } from "./cookies.ts";
import { type Connection, launch } from "./launch.ts";
import type { LaunchSettings } from "./switches.ts";
import { isEmpty, type OriginRead, readItems, readOrigin } from "./web-storage.ts";

/** A closed window cannot be asked for its cookies, so they are read all along. */
const READ_EVERY_MS = 300;

/** Shows a browser window, and gives its cookies and storage as of `finished` or of its closing. */
export async function recordLogin(
  settings: LaunchSettings,
  url: string,
  finished: Promise<unknown>,
): Promise<StorageState> {
  const chromium = launch(settings, url);
  const read = new Map<string, OriginRead>();
  let cookies: StorageState["cookies"] = [];
  try {
    const { connection } = await chromium.ready;
    const ended = Promise.race([finished, chromium.closed]).then(() => true);
    for (let last = false, opened = false; !last; ) {
      last = (await within(READ_EVERY_MS, ended)) ?? false;
      const { targetInfos } = await connection.send("Target.getTargets", { filter: [{ type: "page" }] });
      // On macOS, Chromium runs on with no window.
      if (opened && targetInfos.length === 0) break;
      opened = targetInfos.length > 0;
      // A page that is on its way elsewhere is read next time.
      await Promise.allSettled(targetInfos.map(async (page) => read.set(...(await readPage(connection, page)))));
      cookies = await readCookies(connection);
    }
  } catch (error) {
    await chromium.ready;
    if (chromium.alive) throw error;
  } finally {
    await chromium.kill();
  }
  const origins = [...read.values()].map(({ storage }) => storage).filter((storage) => !isEmpty(storage));
  const omitted = [...read.values()].flatMap((own) => own.omitted);
  return { cookies, origins, ...(omitted.length > 0 && { omitted }) };
}

async function readPage(connection: Connection, page: Protocol.Target.TargetInfo): Promise<[string, OriginRead]> {
  const { origin } = webUrl(page.url);
  const cdp = await connection.createSession(page);
  const [own, sessionStorage] = await Promise.all([
    readOrigin({ cdp, targetId: page.targetId }, origin),
    readItems(cdp, origin, "session"),
  ]).finally(() => cdp.detach());
  return [origin, sessionStorage.length > 0 ? { ...own, storage: { ...own.storage, sessionStorage } } : own];
}
