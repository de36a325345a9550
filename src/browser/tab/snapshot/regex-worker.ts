addEventListener("message", ({ data: { pattern, lines } }: MessageEvent<{ pattern: RegExp; lines: string[] }>) =>
  postMessage({ result: lines.map((line) => pattern.test(line)) }),
);
