import { exportJob } from "../lib/export.ts";
import { type App, type Input, PASSWORD, PORT, tenRows } from "../lib/job.ts";

/** Asks the server's own HTTP API. With a body, that is a POST. */
async function api<T = Input[]>(path: string, body?: object): Promise<T> {
  const response = await fetch(`http://127.0.0.1:${PORT}/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Basic ${btoa(`admin:${PASSWORD}`)}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`RabbitMQ answered ${response.status} for ${path}`);
  return response.json();
}

/** Unlike the lists' statistics, the definitions are never out of date. */
const definitions = () => api<Record<string, Input[]>>("definitions");
const count = async (kind: string, fields: Input) =>
  ((await definitions())[kind] ?? []).filter((item) => Bun.deepMatch(fields, item)).length;
/** Reads the messages in the queue "orders", and puts them back. */
const orders = async () =>
  (await api("queues/%2F/orders/get", { count: 100, ackmode: "ack_requeue_true", encoding: "auto" })).map(
    ({ payload }) => payload,
  );

const LOG_IN = "open /, fill Username with {{user}}, fill Password with {{password}}, click Login";
const QUEUES = `open /, click "Queues and Streams"`;

export default {
  login: `${LOG_IN.replace("{{user}}", "admin").replace("{{password}}", PASSWORD)}, wait for Log out`,
  data: async () => [await definitions(), await orders()],
  jobs: [
    exportJob({
      of: "the queues",
      steps: QUEUES,
      records: async () =>
        (await api("queues")).map(({ name, type }) => ({ "Overview Name": name, "Overview Type": type })),
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Log out"),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong", says: /Not_Authorized|Login failed/ }],
    },
    {
      name: "add a queue",
      steps: `${QUEUES}, click Add a new queue, select {{type}} in Type, fill textbox "Name" with {{name}}
        click Add queue`,
      stored: ({ name, type }) => count("queues", { name, arguments: { "x-queue-type": type.toLowerCase() } }),
      good: [{ name: "errors/März & <Co> 株式会社", type: "Quorum" }],
      refused: [
        { name: "orders", type: "Stream", says: "inequivalent arg" },
        { name: "amq.mine", type: "Classic", says: "Access refused" },
      ],
    },
    {
      name: "change a user's password and tags",
      // The two password fields have no captions, so they go by their own names.
      steps: `open /, click link "Admin", click link {{user}}, click Update this user
        fill textbox "password" with {{password}}, fill password_confirm with {{again}}, fill Tags with {{tags}}
        click Update user`,
      stored: ({ user, tags }) => count("users", { name: user, tags: tags.split(",") }),
      good: [{ user: "bobby", password: `p&ss "wört"`, again: `p&ss "wört"`, tags: "monitoring,policymaker" }],
      refused: [{ user: "bobby", password: "one", again: "two", tags: "impersonator", says: "do not match" }],
    },
    {
      name: "publish a message",
      steps: `open /, click Exchanges, click link "shop", click Publish message, fill Routing key with {{key}}
        fill Payload with {{payload}}, click button "Publish message"`,
      stored: async ({ payload }) => (await orders()).includes(payload),
      good: [{ key: "größe.neu", payload: `{"error": "Payment failed", "for": "O'Brien & Søn <b>"}` }],
      refused: [{ key: "größe", payload: "Lost", says: "not routed" }],
    },
    {
      name: "add a policy",
      steps: `open /, click link "Admin", click Policies, click "Add / update a policy", fill Name with {{name}}
        fill Pattern with {{pattern}}, click Max length, fill definition_1_mfvalue with {{length}}
        click "Add / update policy"`,
      stored: ({ name, pattern, length }) =>
        count("policies", { name, pattern, definition: { "max-length": Number(length) } }),
      good: [{ name: "Søn's tills", pattern: "^till-(1|2)[0-9]$", length: "500" }],
      refused: [
        { name: "Unclosed", pattern: "^till-(", length: "500", says: "regular expression" },
        { name: "Negative", pattern: "^till", length: "-1", says: "not a valid maximum length" },
      ],
    },
    {
      name: "delete a queue whose name starts another's",
      steps: `${QUEUES}, click link {{name}}, click Delete, click Delete Queue, accept the dialog`,
      stored: async ({ name }) => (await count("queues", { name })) === 0,
      good: [{ name: "scrap" }],
      refused: [{ name: "scra" }],
    },
    {
      name: "give ten users permissions in a batch",
      steps: `open /, click link "Admin", click link {{user}}, fill Configure regexp with {{pattern}}
        click button "Set permission"`,
      stored: ({ user, pattern }) => count("permissions", { user, configure: pattern }),
      rows: tenRows((n) => ({ user: `clerk-${n}`, pattern: `^(büro|a&b)\\.${n}$` }), {
        4: { pattern: "^(büro", says: "invalid_regexp" },
        8: { user: "clerk", refused: true },
      }),
    },
  ],
} satisfies App;
