const MAX_AGE_SECS = 300;

/** Serves public JSON with the caching headers of §8.6, and answers conditional requests. */
export class CachedJson {
  /** When each content was first served. A card changes with a host's tools, not only at start-up. */
  readonly #since = new Map<string, number>();

  respond(request: Request, value: object): Response {
    const body = JSON.stringify(value);
    const etag = `"${Bun.hash(body).toString(36)}"`;
    if (this.#since.size > 64) this.#since.clear();
    const headers = {
      etag,
      "last-modified": new Date(this.#since.getOrInsert(etag, Date.now())).toUTCString(),
      "cache-control": `public, max-age=${MAX_AGE_SECS}`,
      vary: "A2A-Version, X-Forwarded-Proto",
    };
    const known = request.headers.get("if-none-match");
    if (known === "*" || known?.includes(etag)) return new Response(null, { status: 304, headers });
    return new Response(body, { headers: { ...headers, "content-type": "application/json" } });
  }
}
