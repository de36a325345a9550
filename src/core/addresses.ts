import { parse } from "tldts";

const SCHEME = /^https?:\/\//i;
const BARE_HOST = /^(\[[\da-f:.]+\]|[\p{L}\p{N}_.-]+)(?::(\d{1,5}))?(?=[/?#]|$)/iu;
const IP_ADDRESS = /^(\d{1,3}(\.\d{1,3}){3}|\[.*\])$/;
const LOCAL_NAME = /(^|\.)localhost$/i;
/** Top-level domains that prose uses far more often as the ending of a file's name. */
const FILE_ENDING = /\.(md|py|rs|sh|pl|pm|ps|so|cc|ml|tf|zip|mov|java)$/i;
const OPENERS: Record<string, string> = { ")": "(", "]": "[", "}": "{" };

/** One address as people type it. With no scheme it is https, but http for an IP address, localhost or another port. */
export function webAddress(typed: string): URL | undefined {
  if (SCHEME.test(typed)) return URL.parse(typed) ?? undefined;
  const [, host = "", port] = BARE_HOST.exec(typed) ?? [];
  const local = IP_ADDRESS.test(host) || LOCAL_NAME.test(host);
  // URL would read `3.5` or `12:30` as an IP address.
  const named = /(^|\.)\p{L}[^.]*$/u.test(host) && (host.includes(".") || port !== undefined);
  if (!local && !named) return undefined;
  const secure = port ? port === "443" : !local;
  return URL.parse(`${secure ? "https" : "http"}://${typed}`) ?? undefined;
}

/** The distinct web addresses that a text names, in order. E-mail addresses and file names are not among them. */
export function webAddressesIn(text: string): URL[] {
  const found = new Map<string, URL>();
  for (const word of text.split(/[\s<>"“”‘’«»`，。；、]+|\]\(/)) {
    const url = word.length <= 8192 ? addressIn(word) : undefined;
    if (url) found.set(url.href, url);
  }
  return [...found.values()];
}

function addressIn(word: string): URL | undefined {
  const start = word.search(/https?:\/\//i);
  if (start >= 0) return webAddress(withoutPunctuation(word.slice(start)));
  const typed = withoutPunctuation(word.replace(/^(?:[('*{]|\[(?![\da-f]*:))+/i, ""));
  const url = webAddress(typed);
  if (!url) return undefined;
  const host = url.hostname;
  if (IP_ADDRESS.test(host) || LOCAL_NAME.test(host)) return url;
  if (url.port) return host.includes(".") ? url : undefined;
  const looksLikeFile = FILE_ENDING.test(typed) && !/^www\.|\//i.test(typed);
  return parse(host).isIcann && !looksLikeFile ? url : undefined;
}

/** Drops the sentence's own closing marks, and keeps a bracket that the address opened. */
function withoutPunctuation(word: string): string {
  let end = word.length;
  for (; end > 0; end--) {
    const last = word.charAt(end - 1);
    const opener = OPENERS[last];
    const rest = word.slice(0, end - 1);
    if (opener ? rest.lastIndexOf(opener) > rest.lastIndexOf(last) : !".,;:!?'*".includes(last)) break;
  }
  return word.slice(0, end);
}
