import type { Random } from "../lib/random.ts";

// No value here is, or can be joined into, an address: a mutated request must have nowhere to send the server.
const TEXTS = [
  ...[
    "",
    " ",
    "\0",
    "\r\n",
    "\n\ndata: x\n\n",
    "\ud800",
    "\udfff\ud800",
    "\u202e",
    "\ufeff",
    "😀",
    "é",
    "ß".repeat(200),
  ],
  ...[
    "..",
    "../x",
    "/",
    "\\",
    "%",
    "%00",
    "%2e%2e%2f",
    "%ff",
    "%ed%a0%80",
    "?",
    "#",
    ":",
    "*",
    "(",
    "[",
    "'",
    '"',
    "$&",
  ],
  ...["__proto__", "constructor", "toString", "length", "null", "true", "NaN", "-1", "0", "1e999", "9".repeat(30)],
  ...["0000-00-00T00:00:00Z", "+275760-09-13T00:00:00.001Z", "text/plain\r\nx: y", "=", "ask", "x".repeat(5000)],
];
const nested = (levels: number): unknown => (levels === 0 ? [] : [nested(levels - 1)]);
const VALUES: unknown[] = [
  ...[null, true, false, 0, -1, 1, 0.5, 1e-9, 2 ** 31, 2 ** 53, 1e308, -1e308],
  ...[[], {}, [null], [[]], [{}], [""], { length: 1e9 }, { toString: null }, { type: null }, { $ref: "#" }],
  ...[JSON.parse('{"__proto__": {"polluted": 1}}'), nested(55), nested(70), Array(300).fill({ text: "x" })],
];
const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"];
const HEADERS: Record<string, string[]> = {
  host: ["a", "a b", "[", "x:99999", "u@x", "x/y", "x?"],
  authorization: ["Bearer", "Basic eDp5", "Bearer a.b.c"],
  "content-type": ["text/plain", "multipart/form-data", "application/json; charset=utf-16", "application/a2a+json"],
  "content-encoding": ["gzip"],
  accept: ["text/event-stream", "*/*", "application/json"],
  range: ["bytes=0-0", "bytes=-0", "bytes=5-1", "bytes=99999999999999999999-", "bytes=0-1,3-4"],
  origin: ["null"],
  "x-forwarded-proto": ["https", "ftp"],
  "if-none-match": ["*"],
  "if-modified-since": ["never"],
  "last-event-id": ["1", "999999999999999"],
  "a2a-version": ["0.3", "1.0", "2"],
  "a2a-extensions": [","],
  "mcp-session-id": ["none"],
  "mcp-protocol-version": ["2024-11-05", "2025-06-18", "2026-07-28"],
  "x-stainless-retry-count": ["1"],
};

type Container = Record<string, unknown>;

export interface HttpRequest {
  method: string;
  path: string;
  headers: Record<string, string | undefined>;
  body: Buffer;
}

/** Every object or array inside a value, with each of its keys. */
function placesIn(value: unknown): [Container, string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[value as Container, key], ...placesIn(inner)]);
}

export class Mutator {
  readonly #random: Random;
  readonly #donors: [Container, string][];

  /** Fields of the `examples` are grafted into other requests, so that one meets fields that it does not expect. */
  constructor(random: Random, examples: unknown[]) {
    this.#random = random;
    this.#donors = placesIn(examples);
  }

  json(original: unknown): unknown {
    const random = this.#random;
    const root = { value: structuredClone(original) };
    do {
      const [parent, key] = random.pick(placesIn(root));
      const [donor, donorKey] = random.pick(this.#donors);
      const old = parent[key];
      random.pick([
        () => parent !== root && Reflect.deleteProperty(parent, key),
        () => Reflect.set(parent, key, structuredClone(random.pick(VALUES))),
        () => Reflect.set(parent, key, this.text(typeof old === "string" ? old : "")),
        () => Reflect.set(parent, key, this.text(typeof old === "string" ? old : "")),
        () => Reflect.set(parent, key, Array.isArray(old) ? [...old, ...old] : [old]),
        () => Reflect.set(parent, key, structuredClone(donor[donorKey])),
        () => Reflect.set(parent, donorKey, structuredClone(donor[donorKey])),
      ])();
    } while (random.oneIn(3));
    return root.value;
  }

  text(old: string): string {
    const random = this.#random;
    const at = random.below(old.length + 1);
    const odd = random.pick(TEXTS);
    return random.pick([odd, odd, old + odd, old.slice(0, at) + odd + old.slice(at), old.slice(0, at)]);
  }

  bytes(old: Buffer): Buffer {
    const random = this.#random;
    const at = random.below(old.length);
    const inserted = random.pick([Buffer.of(), Buffer.of(random.below(256)), Buffer.from(random.pick(TEXTS))]);
    const resumeAt = random.pick([at, at + 1, at + random.below(20), old.length]);
    return Buffer.concat([old.subarray(0, at), inserted, old.subarray(resumeAt)]);
  }

  /** Changes the method, a piece of the path or a header. */
  envelope(request: HttpRequest): HttpRequest {
    const random = this.#random;
    const what = random.below(8);
    if (what === 0) return { ...request, method: random.pick(METHODS) };
    if (what < 4) {
      const pieces = request.path.split(/([/?&=:])/);
      const at = 2 * random.below(pieces.length / 2);
      const odd = this.text(pieces[at] ?? "").toWellFormed();
      pieces[at] = random.oneIn(3) ? odd.replace(/\s/g, "") : encodeURIComponent(odd);
      return { ...request, path: pieces.join("") };
    }
    const [name, known] = random.pick(Object.entries(HEADERS));
    // A line break would end the head early, and leave the server rightly waiting for the rest of a body.
    const odd = this.text(request.headers[name] ?? random.pick(known)).replace(/[\r\n]/g, "");
    return { ...request, headers: { ...request.headers, [name]: random.pick([odd, random.pick(known), undefined]) } };
  }
}
