import { parse } from "tldts";

const SCHEME = /^https?:\/\//i;
const BARE_HOST = /^(\[[\da-f:.]+\]|[\p{L}\p{N}_.-]+)(?::(\d{1,5}))?(?=[/?#]|$)/iu;
const IP_ADDRESS = /^(\d{1,3}(\.\d{1,3}){3}|\[.*\])$/;
const LOCAL_NAME = /(^|\.)localhost$/i;
/** Top-level domains that prose uses far more often as the ending of a file's name. */
const FILE_ENDING = /\.(md|py|rs|sh|pl|pm|ps|so|cc|ml|tf|zip|mov|java)$/i;
const OTHER_SCRIPT = String.raw`[\p{L}--\p{sc=Latin}]`;
const HAS_OTHER_SCRIPT = new RegExp(OTHER_SCRIPT, "v");
/**
 * Chinese, Japanese, Korean and Thai put no space around an address, so it ends where their letters touch its own, or follow
 * its bare host's slash. After any other mark they are part of it, as in /wiki/東京, up to the particle を.
 */
const SCRIPT_CHANGE = new RegExp(
  String.raw`(?<=[a-z\d]|\/\/[\w.:\-]+\/)(?=${OTHER_SCRIPT})|(?=を)|(?<=${OTHER_SCRIPT})(?=https?:\/\/|(?:[a-z\d\-]+\.){1,9}[a-z\d]{1,24}(?![a-z\d]))`,
  "iv",
);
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
  const words = text
    .split(/[\s<>"“”‘’«»`，。；、！？：（）「」『』【】《》،؛؟।]+|\]\(/)
    .filter((word) => word && word.length <= 8192);
  // In a sentence that is otherwise in Latin letters, an address such as /wiki/X線 ends at its space.
  const isAlone = words.length > 1 && words.filter((word) => HAS_OTHER_SCRIPT.test(word)).length === 1;
  for (const word of words) {
    const whole = isAlone && /^\W*(https?:\/\/)?[\w.:-]+\/[^を]*$/i.test(word);
    for (const piece of whole ? [word] : word.split(SCRIPT_CHANGE)) {
      const url = addressIn(piece);
      if (url) found.set(url.href, url);
    }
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
