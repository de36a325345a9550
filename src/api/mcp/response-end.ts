/** Gives the response, and calls `over` once: when its stream has all been read, or the client has left. */
export async function onResponseEnd(
  request: Request,
  respond: () => Promise<Response>,
  over: () => void,
): Promise<Response> {
  let isOver = false;
  const end = (): void => {
    if (!isOver) over();
    isOver = true;
  };
  request.signal.addEventListener("abort", end);
  const response = await respond().catch((error) => {
    end();
    throw error;
  });
  if (request.signal.aborted || response.headers.get("content-type") !== "text/event-stream" || !response.body) {
    end();
    return response;
  }
  // The comment sends the headers on their way, which a stream with nothing to say yet would hold back.
  const watched = new TransformStream({ start: (stream) => stream.enqueue(Buffer.from(":\n\n")), flush: end });
  return new Response(response.body.pipeThrough(watched), response);
}
