import { exportJob } from "../lib/export.ts";
import { type App, type Input, PASSWORD, PORT, tenRows } from "../lib/job.ts";
import { acceptsPassword, call, torrent } from "./client.ts";

const torrents = async (): Promise<Input[]> =>
  Object.values(await call("core.get_torrents_status", {}, ["name", "queue", "max_connections", "max_upload_speed"]));
const count = async (fields: Input) => (await torrents()).filter((one) => Bun.deepMatch(fields, one)).length;
/** Each is its id, address, port and user. */
const hosts = async () => (await call("web.get_hosts")) as string[][];

const LOG_IN = "open /, fill Password with {{password}}, click Login";
/** The toolbar has an Add too. */
const CONFIRM_ADD = `click button "Add" in "Add Torrents"`;
const NEW_PASSWORD = `p&ss "wört" <1>`;

export default {
  login: `${LOG_IN.replace("{{password}}", PASSWORD)}, wait for Atlas`,
  // The places in the queue are renumbered a while after a removal.
  data: async () => [
    (await torrents()).map(({ queue, ...rest }) => rest),
    await hosts(),
    await acceptsPassword(PASSWORD),
  ],
  async reset() {
    if (await acceptsPassword(NEW_PASSWORD)) await call("auth.change_password", NEW_PASSWORD, PASSWORD);
  },
  jobs: [
    exportJob({
      of: "the torrents",
      steps: "open /",
      records: async () => (await torrents()).map(({ queue, name }) => ({ "#": queue + 1, Name: name })),
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Atlas"),
      good: [{ password: PASSWORD }],
      refused: [{ password: "wrong", says: "incorrect password" }],
    },
    {
      name: "upload a torrent",
      files: { "März & Co.torrent": torrent("März & Co"), "notes.torrent": "Not a torrent\n" },
      steps: `open /, click Add, upload {{file}} to File, ${CONFIRM_ADD}`,
      stored: ({ name }) => count({ name }),
      good: [{ file: "März & Co.torrent", name: "März & Co" }],
      refused: [{ file: "notes.torrent", name: "notes", says: "Not a valid torrent" }],
    },
    {
      name: "add a magnet link",
      steps: `open /, click Add, click Url, fill Url with {{link}}, click button "Add", ${CONFIRM_ADD}`,
      stored: ({ name }) => count({ name }),
      good: [{ name: "Error log", link: `magnet:?xt=urn:btih:${"ab".repeat(20)}&dn=Error%20log` }],
      refused: [{ name: "Cut", link: "magnet:?xt=urn:btih:abab&dn=Cut" }],
    },
    {
      name: "add a connection",
      steps: `open /, click Connection Manager, click button "Add" in "Edit", fill Host with 127.0.0.1
        fill Port with ${PORT + 1}, fill Username with {{user}}, click button "Add" in "Add Connection"`,
      stored: async ({ user }) => (await hosts()).filter((host) => host[3] === user).length,
      good: [{ user: "zoë.o'brien" }],
      refused: [{ user: "localclient", says: "already in hostlist" }],
    },
    {
      name: "change the password",
      steps: `open /, click Preferences, click Interface, fill Old with {{old}}, fill New with {{password}}
        fill Confirm with {{again}}, click Apply`,
      stored: ({ password }) => acceptsPassword(password),
      good: [{ old: PASSWORD, password: NEW_PASSWORD, again: NEW_PASSWORD }],
      refused: [
        { old: PASSWORD, password: "one", again: "two", says: "don't match" },
        { old: "wrong", password: "three", again: "three", says: "old password was incorrect" },
      ],
    },
    {
      name: "remove a torrent whose name starts another's",
      steps: `open /, click {{name}}, click Remove, click button "Remove Torrent"`,
      stored: async ({ name }) => (await count({ name })) === 0,
      good: [{ name: "Manual" }],
      refused: [{ name: "Manual of" }],
    },
    {
      name: "limit ten torrents in a batch",
      steps: `open /, click {{name}}, click Options, fill Max Upload Speed with {{speed}}
        fill Max Connections with {{connections}}, click Apply`,
      stored: ({ name, speed, connections }) =>
        count({ name, max_upload_speed: Number(speed), max_connections: Number(connections) }),
      rows: tenRows((n) => ({ name: `Reel ${n}`, speed: `${n}0.5`, connections: `${n + 20}` }), {
        4: { name: "Reel", refused: true },
        8: { speed: "fast", connections: "many", refused: true },
      }),
    },
  ],
} satisfies App;
