import { ErrandError } from "../../core/error.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  // Files and frames are read with the token, and so cannot be plain links.
  "img-src 'self' blob: data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** One of the console's static files. They hold no data, so they are public. */
export async function assetResponse(request: Request, name: string): Promise<Response> {
  const { default: assets } = await import("../../console/assets.bundle.ts");
  const asset = assets.find((candidate) => candidate.name === name);
  if (!asset) throw new ErrandError("not-found", "The console has no such file.");
  const headers = {
    "content-type": asset.type,
    "content-security-policy": POLICY,
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
    etag: `"${Bun.hash(asset.text).toString(36)}"`,
  };
  if (request.headers.get("if-none-match") === headers.etag) return new Response(null, { status: 304, headers });
  return new Response(asset.text, { headers });
}
