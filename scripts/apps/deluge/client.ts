import { type Input, PASSWORD, PORT } from "../lib/job.ts";

/** `app.sh` knows the port as `PORT`, and the jobs as `APP_PORT`. */
const ADDRESS = `http://127.0.0.1:${PORT || process.env.PORT}/json`;

const post = (method: string, params: unknown[], cookie = "") =>
  fetch(ADDRESS, {
    method: "POST",
    headers: { "content-type": "application/json", cookie },
    body: JSON.stringify({ id: 1, method, params }),
  });

export const acceptsPassword = async (password: string): Promise<boolean> =>
  (await (await post("auth.login", [password])).json()).result;

let session: string | undefined;

/** Calls the web client's JSON-RPC API, which passes `core.*` on to the daemon. */
export async function call(method: string, ...params: unknown[]): Promise<Input> {
  session ??= (await post("auth.login", [PASSWORD])).headers.getSetCookie()[0]?.split(";")[0];
  const { result, error } = await (await post(method, params, session)).json();
  if (error) throw new Error(`Deluge refused ${method}: ${error.message}`);
  return result;
}

/** A torrent of one file of 5 bytes, with no tracker. */
export const torrent = (name: string) =>
  `d4:infod6:lengthi5e4:name${Buffer.byteLength(name)}:${name}12:piece lengthi16384e6:pieces20:${"x".repeat(20)}ee`;
