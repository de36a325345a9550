// Prints the users, queues and exchanges that the server starts with.
import { PASSWORD } from "../lib/job.ts";

const users = { admin: "administrator", bob: "management", bobby: "management" };
const clerks = Array.from({ length: 10 }, (_, at) => [`clerk-${at + 1}`, "management"]);
const tills = Array.from({ length: 110 }, (_, at) => `till-${at + 1}`);
const queues = ["O'Brien & Søn", "orders", "orders.retry", "scrap", "scrap-2", ...tills];
const lasting = { vhost: "/", durable: true, auto_delete: false, arguments: {} };
const everything = { vhost: "/", configure: ".*", write: ".*", read: ".*" };

console.log(
  JSON.stringify({
    vhosts: [{ name: "/" }],
    users: [...Object.entries(users), ...clerks].map(([name, tag]) => ({ name, password: PASSWORD, tags: [tag] })),
    permissions: Object.keys(users).map((user) => ({ user, ...everything })),
    queues: queues.map((name) => ({ ...lasting, name })),
    exchanges: [{ ...lasting, name: "shop", type: "direct" }],
    bindings: [
      { ...lasting, source: "shop", destination: "orders", destination_type: "queue", routing_key: "größe.neu" },
    ],
  }),
);
