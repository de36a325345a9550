interface FetchOptions {
  query: URLSearchParams;
  headers: Record<string, string>;
  silenceSecs: number;
}

/** The provider's `fetch`. Any bytes count as a sign of life, also the SSE comments that no package passes on. */
export function providerFetch({ query, headers, silenceSecs }: FetchOptions): typeof fetch {
  const request = async (address: string | URL, init: RequestInit = {}): Promise<Response> => {
    const url = new URL(address);
    for (const [name, value] of query) url.searchParams.set(name, value);
    const all = new Headers(init.headers);
    for (const [name, value] of Object.entries(headers)) all.set(name, value);

    const silence = new AbortController();
    const tooLong = `it sent nothing for ${silenceSecs} s, the ERRAND_MODEL_TIMEOUT_SECS limit`;
    const timer = setTimeout(() => silence.abort(new Error(tooLong)), silenceSecs * 1000);
    const signal = AbortSignal.any([silence.signal, init.signal ?? []].flat());
    // Every request is aborted once it has been read.
    signal.addEventListener("abort", () => clearTimeout(timer));
    // Without `timeout: false`, Bun ends any request after about five minutes.
    const response = await fetch(url, { ...init, headers: all, signal, timeout: false } as BunFetchRequestInit);
    timer.refresh();
    const watched = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, output): void {
        timer.refresh();
        output.enqueue(bytes);
      },
    });
    return new Response(response.body?.pipeThrough(watched), response);
  };
  return request as typeof fetch;
}
