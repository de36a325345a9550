// Adds the first torrents.
import { call, torrent } from "./client.ts";

const reels = Array.from({ length: 10 }, (_, at) => `Reel ${at + 1}`);

await call("web.connect", "local");
for (const name of ["Atlas", "Manual", "Manual of style", "O'Brien & Søn", ...reels]) {
  await call("core.add_torrent_file", `${name}.torrent`, Buffer.from(torrent(name)).toBase64(), { add_paused: true });
}
