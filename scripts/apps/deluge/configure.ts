// Writes the settings of the daemon and of the web client into the current folder.
import { PASSWORD } from "../lib/job.ts";

const port = Number(process.env.PORT);
/** Each file is two JSON objects: its version, and then its settings. */
const write = (name: string, file: number, settings: object) =>
  Bun.write(name, JSON.stringify({ file, format: 1 }) + JSON.stringify(settings));

await Bun.write("auth", `localclient:${PASSWORD}:10\n`);
await write("hostlist.conf", 3, { hosts: [["local", "127.0.0.1", port + 1, "localclient", PASSWORD]] });
await write("core.conf", 1, {
  daemon_port: port + 1,
  download_location: process.cwd(),
  // Nothing may look for peers or for updates.
  ...{ dht: false, lsd: false, upnp: false, natpmp: false, utpex: false, new_release_check: false, send_info: false },
  listen_interface: "127.0.0.1",
  outgoing_interface: "127.0.0.1",
  listen_ports: [port + 2, port + 2],
  random_port: false,
});
await write("web.conf", 2, {
  interface: "127.0.0.1",
  port,
  default_daemon: "local",
  first_login: false,
  pwd_salt: "salt",
  pwd_sha1: Bun.SHA1.hash(`salt${PASSWORD}`, "hex"),
});
