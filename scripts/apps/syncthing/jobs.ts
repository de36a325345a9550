import { type App, type Input, PASSWORD, PORT } from "../lib/job.ts";

const get = async (path: string) =>
  (await fetch(`http://127.0.0.1:${PORT}/rest/${path}`, { headers: { "X-API-Key": "suite" } })).json();
const count = async (list: string, fields: Input) =>
  (await get(`config/${list}`)).filter((item: Input) => Bun.deepMatch(fields, item)).length;

const LOG_IN = "open /, fill User with admin, fill Password with {{password}}, click Log In";
const EDIT_FOLDER = "open /, click {{folder}}, click Edit";
const SETTINGS = "open /, click Actions, click Settings";
const DEVICE = "MFZWI3D-BONSGYC-YLTMRWG-C43ENR5-QXGZDMM-FZWI3DP-BONSGYY-LTMRWAD";

export default {
  login: LOG_IN.replace("{{password}}", PASSWORD),
  data: () => get("config"),
  jobs: [
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("This Device"),
      good: [{ password: PASSWORD }],
      refused: [{ password: "wrong", says: "Incorrect user name or password" }],
    },
    {
      name: "add a folder",
      steps: `open /, click Add Folder, fill Folder Label with {{label}}, fill Folder ID with {{id}}
        fill Folder Path with {{path}}, click Save`,
      stored: ({ label, id }) => count("folders", { label, id }),
      good: [{ label: `O'Brien & Søn, "Ltd" <b>`, id: "obrien", path: "~/März 2027" }],
      refused: [{ label: "Again", id: "f1", path: "~/again", says: "must be unique" }],
    },
    {
      name: "rename a folder",
      steps: `${EDIT_FOLDER}, fill Folder Label with {{label}}, click Save`,
      stored: ({ id, label }) => count("folders", { id, label }),
      good: [{ folder: "Unshared Photos", id: "f3", label: "Error logs 🚚" }],
      refused: [{ folder: "Unshared Photo", id: "f3", label: "None" }],
    },
    {
      name: "set the rescan interval",
      steps: `${EDIT_FOLDER}, click Advanced, fill "Full Rescan Interval (s)" with {{seconds}}, click Save`,
      stored: ({ id, seconds }) => count("folders", { id, rescanIntervalS: seconds }),
      good: [{ folder: "Unshared Depot", id: "f1", seconds: 90 }],
      refused: [{ folder: "Unshared Depot (2)", id: "f2", seconds: -5, says: "non-negative" }],
    },
    {
      name: "set ignore patterns",
      steps: `${EDIT_FOLDER}, click Ignore Patterns, fill "Enter ignore patterns, one per line." with {{pattern}}
        click Save`,
      stored: async ({ id, pattern }) => (await get(`db/ignores?folder=${id}`)).ignore?.includes(pattern) ?? false,
      good: [{ folder: "Unshared Zoë Müller", id: "f5", pattern: "(?i)*.tmp" }],
    },
    {
      name: "pause a folder",
      steps: "open /, click {{folder}}, click Pause",
      stored: ({ id }) => count("folders", { id, paused: true }),
      good: [{ folder: "Unshared Depot (2)", id: "f2" }],
    },
    {
      name: "remove a folder",
      steps: `${EDIT_FOLDER}, click Remove, click Yes`,
      stored: async ({ id }) => (await count("folders", { id })) === 0,
      good: [{ folder: "Unshared Scrap", id: "f4" }],
    },
    {
      name: "add a device",
      steps: "open /, click Add Remote Device, fill Device ID with {{id}}, fill Device Name with {{name}}, click Save",
      stored: ({ name }) => count("devices", { name }),
      good: [{ id: DEVICE, name: "Zoë's laptop" }],
      refused: [
        { id: DEVICE, name: "Twice", says: "already added" },
        { id: "MFZWI3D-BONSGYC", name: "Short", says: "does not look valid" },
      ],
    },
    {
      name: "limit the incoming rate",
      steps: `${SETTINGS}, click Connections, fill "Incoming Rate Limit (KiB/s)" with {{rate}}, click Save`,
      stored: async ({ rate }) => (await get("config/options")).maxRecvKbps === rate,
      good: [{ rate: 2048 }],
    },
    {
      name: "rename a folder whose name starts another's",
      steps: `${EDIT_FOLDER}, fill Folder Label with Shed, click Save`,
      stored: () => count("folders", { id: "f1", label: "Shed" }),
      good: [{ folder: "Depot" }],
      // Only "Depot (2)" is left.
      refused: [{ folder: "Depot" }],
    },
    {
      name: "rename this device on a slow server",
      slow: 3500,
      steps: `${SETTINGS}, fill Device Name with {{name}}, click Save`,
      stored: ({ name }) => count("devices", { name }),
      good: [{ name: "Büro & 倉庫" }],
    },
  ],
} satisfies App;
