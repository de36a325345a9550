import { join } from "node:path";
import { type App, DIR, type Input, PASSWORD, tenRows } from "../lib/job.ts";

/** The flows and nodes that have been deployed. */
const deployed = (): Promise<Input[]> => Bun.file(join(DIR, "flows.json")).json();
const count = async (fields: Input) => (await deployed()).filter((node) => Bun.deepMatch(fields, node)).length;

const LOG_IN = "open /, fill Username with {{user}}, fill Password with {{password}}, click Login";
const EDIT_NODE = "open /#flow/orders, click {{node}}, press Enter";
/** The arrow beside the tabs has no name. */
const FLOW_MENU = "click css=#red-ui-workspace>*>.red-ui-tabs-menu>a";
const DEPLOY = "click Done, click Deploy";
const NOT_CONFIGURED = "not properly configured";

export default {
  login: `${LOG_IN.replace("{{user}}", "admin").replace("{{password}}", PASSWORD)}, wait for Add tax`,
  data: deployed,
  jobs: [
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Orders"),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong", says: "Login failed" }],
    },
    {
      name: "change a delay",
      steps: `${EDIT_NODE}, fill For with {{seconds}}, ${DEPLOY}`,
      stored: ({ seconds }) => count({ id: "wait", timeout: seconds }),
      good: [{ node: "Pause", seconds: "12" }],
      refused: [{ node: "Pause", seconds: "soon", says: NOT_CONFIGURED }],
    },
    {
      name: "change an endpoint",
      steps: `${EDIT_NODE}, select {{method}} in Method, fill URL with {{url}}, ${DEPLOY}`,
      stored: ({ method, url }) => count({ id: "in", method: method.toLowerCase(), url }),
      good: [{ node: "New order", method: "POST", url: "/größe/:id" }],
      refused: [
        { node: "New order", method: "PUT", url: "", says: NOT_CONFIGURED },
        { node: "New order", method: "FETCH", url: "/other" },
      ],
    },
    {
      name: "write a function",
      steps: `${EDIT_NODE}, fill Editor content with {{code}}, ${DEPLOY}`,
      stored: ({ code }) => count({ id: "price", func: code }),
      good: [{ node: "Add tax", code: `if (msg.total < 5) { msg.note = "Error: O'Brien & Søn"; } return msg;` }],
      refused: [{ node: "Add taxes", code: "return null;" }],
    },
    {
      name: "import a node",
      steps: `open /#flow/depot2, press Control+i, type {{json}}, click new flow, click button "Import"
        click Deploy`,
      stored: ({ name }) => count({ type: "comment", name }),
      good: [
        {
          name: "März <b> 株式会社",
          json: `[{"id": "note", "type": "comment", "name": "März <b> 株式会社", "z": "old", "x": 200, "y": 80, "wires": []}]`,
        },
      ],
      refused: [{ name: "Cut", json: `[{"type": "comment", "name": "Cut"` }],
    },
    {
      name: "delete a node",
      steps: `${EDIT_NODE}, click Delete, click Deploy`,
      stored: async ({ node }) => (await count({ name: node })) === 0,
      good: [{ node: "Retired" }],
      refused: [{ node: "Retire" }],
    },
    {
      name: "disable a flow whose name starts another's",
      steps: `open /, click link {{flow}}, ${FLOW_MENU}, click Disable flow, click Deploy`,
      stored: ({ flow }) => count({ label: flow, disabled: true }),
      good: [{ flow: "Depot" }],
      refused: [{ flow: "Dep" }],
    },
    {
      name: "move ten endpoints in a batch",
      steps: `open /, click link "Hooks", click {{node}}, press Enter, fill URL with {{url}}, ${DEPLOY}`,
      stored: ({ node, url }) => count({ name: node, url }),
      rows: tenRows((n) => ({ node: `Hook ${n}`, url: `/büro/${n}/a&b` }), {
        4: { node: "Hook", refused: true },
        8: { node: "Hook 88", refused: true },
      }),
    },
  ],
} satisfies App;
