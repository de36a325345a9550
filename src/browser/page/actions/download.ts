import { ActionError, queryDeep, selfAndAncestors } from "../dom.ts";
import { getTarget } from "./targets.ts";

interface Source {
  url: string;
  name?: string;
  image?: string;
}

/** Where a target's file is: at an address, in the page itself, or behind whatever a click does. */
export type DownloadSource = (Source & { referrer: string }) | "in-page" | "click";

const MEDIA = "img, video, audio, embed, object, iframe, canvas";

function linkOf(element: Element): HTMLAnchorElement | undefined {
  const link = selfAndAncestors(element).find((at) => at.matches("a[href], area[href]")) as HTMLAnchorElement;
  // One that leads nowhere leaves its work to a script.
  return link && /^(https?|blob|data):/.test(link.href) && !/^(#|$)/.test(link.getAttribute("href") ?? "")
    ? link
    : undefined;
}

function addressOf(element: Element): string | undefined {
  if (element instanceof HTMLImageElement || element instanceof HTMLMediaElement)
    return element.currentSrc || element.src;
  if (element instanceof HTMLEmbedElement || element instanceof HTMLIFrameElement) return element.src;
  if (element instanceof HTMLObjectElement) return element.data;
  if (!(element instanceof HTMLCanvasElement)) return undefined;
  try {
    return element.toDataURL();
  } catch {
    throw new ActionError("That canvas shows another site's image, so it cannot be saved. Take a screenshot instead.");
  }
}

function fileOf(element: Element): Source | undefined {
  const own = addressOf(element);
  if (own) return { url: own };
  const link = linkOf(element);
  const image =
    link?.textContent.trim() || link?.hasAttribute("download") ? undefined : link?.querySelector("img")?.currentSrc;
  if (link) return { url: link.href, name: link.download, image: image?.startsWith("http") ? image : undefined };
  if (selfAndAncestors(element).some((at) => at.matches("a, button, input, [role=button], [onclick]")))
    return undefined;
  const inner = queryDeep(MEDIA, element);
  const url = inner.length === 1 ? addressOf(inner[0] as Element) : undefined;
  const background = /^url\("(.*?)"\)/.exec(getComputedStyle(element).backgroundImage)?.[1];
  return url || background ? { url: url || (background as string) } : undefined;
}

export function downloadSource(): DownloadSource {
  const file = fileOf(getTarget("target"));
  if (!file) return "click";
  return /^https?:/.test(file.url) ? { ...file, referrer: location.href } : "in-page";
}

/** Only the page that made a `blob:` address can read it. With none given, it is the target's. */
export function downloadInPage(url?: string): void {
  const file: Source | undefined = url ? { url } : fileOf(getTarget("target"));
  const href = file?.url ?? "";
  if (!/^(blob|data):/.test(href)) throw new ActionError("The target holds nothing that can be saved.");
  Object.assign(document.createElement("a"), { href, download: file?.name ?? "" }).click();
}
