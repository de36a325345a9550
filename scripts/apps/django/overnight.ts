// scripts/apps/run django --script overnight [ROWS] [fleet]
// A batch with 5% bad rows meets two expired sessions, a spell of 429s and a kill -9. Then the database is checked.
import { strict as assert } from "node:assert";
import { loadavg } from "node:os";
import { join } from "node:path";
import { parse as parseCsv } from "csv-parse/sync";
import { type Errand, startErrand } from "../lib/errand.ts";
import { startFront } from "../lib/front.ts";
import { type Input, type Script, sqlite } from "../lib/job.ts";
import { withAddress } from "../lib/jobs.ts";

const db = sqlite("db.sqlite3");
const CONCURRENCY = 4;
const NATS_PORT = 8003;
const STEPS = "open /admin/shop/customer/add/, fill Name with {{Name}}, fill Email with {{Email}}, click Save";

/** Every twentieth is bad: a name that is taken, or an address that only the server refuses. */
function rowOf(n: number): Input {
  const good = { Name: `Night ${n}`, Email: `n${n}@example.test` };
  if (n % 20 !== 7) return good;
  return n % 40 === 7
    ? { ...good, Name: "Acme", says: "already exists" }
    : { ...good, Email: `n${n}@example`, says: "valid email" };
}

async function until(holds: () => unknown): Promise<void> {
  while (!(await holds())) await Bun.sleep(50);
}

export default async function overnight({ app, dir, command, args }: Script): Promise<void> {
  const rows = Array.from({ length: Number(args[0] ?? 1000) }, (_, at) => rowOf(at + 1));
  const inFleet = args.includes("fleet");
  const limitedSecs = Math.min(60, rows.length / 10);
  const seen = { saves: 0, logins: 0, limited: 0 };
  let limitedUntil = 0;
  const url = await startFront(({ method, url = "" }, response) => {
    const secs = Math.ceil((limitedUntil - Date.now()) / 1000);
    if (secs > 0) {
      seen.limited++;
      response.writeHead(429, { "retry-after": secs, "content-type": "text/html" }).end("<h1>Too many requests</h1>");
    } else if (method === "POST") seen[url.includes("login") ? "logins" : "saves"]++;
  });

  const fleet = inFleet ? { NATS_URL: `nats://127.0.0.1:${NATS_PORT}`, FLEET_KEY: crypto.randomUUID() } : {};
  if (inFleet) {
    const where = ["-a", "127.0.0.1", "-p", `${NATS_PORT}`, "-sd", join(dir, "nats")];
    const nats = Bun.spawn([Bun.which("nats-server") ?? "/usr/sbin/nats-server", "-js", ...where], {
      stderr: "ignore",
    });
    process.on("exit", () => nats.kill());
  }
  const start = async (name: string): Promise<Errand> => {
    const node = await startErrand(command, join(dir, name), fleet);
    await until(async () => (await node.fetch("/readyz")).ok);
    return node;
  };
  const first = await start("errand");
  const form = new FormData();
  form.set("task", withAddress(url, STEPS));
  form.set("login", withAddress(url, app.login as string));
  form.set("concurrency", `${CONCURRENCY}`);
  form.set("each", new File([`Name,Email\n${rows.map((row) => `${row.Name},${row.Email}\n`).join("")}`], "night.csv"));
  const started = performance.now();
  const { id } = await (await first.fetch("/tasks", { method: "POST", body: form })).json();
  let errand = inFleet ? await start("second") : first;

  const task = async (): Promise<Input> => (await errand.fetch(`/tasks/${id}`)).json();
  const at = async (share: number, what: string, happen: () => unknown): Promise<void> => {
    for (let looks = 1; seen.saves < share * rows.length; looks++) {
      await Bun.sleep(10);
      if (looks % 1000 === 0) assert.equal((await task()).error, undefined);
    }
    console.log(`  After ${seen.saves} saves: ${what}`);
    await happen();
  };
  const expire = (): unknown => db.rows("delete from django_session");
  await at(0.2, "the session ends", expire);
  await at(0.4, `429 for ${limitedSecs} s`, () => (limitedUntil = Date.now() + limitedSecs * 1000));
  await at(0.6, "kill -9", async () => {
    await first.kill();
    if (!inFleet) errand = await start("errand");
  });
  await at(0.8, "the session ends", expire);
  await (await errand.fetch(`/tasks/${id}/events`)).text();

  const csv = await (await errand.fetch(`/tasks/${id}/artifacts/results.csv`)).text();
  const results: Input[] = parseCsv(csv, { columns: true, bom: true });
  const stored = Map.groupBy(db.rows("select email from shop_customer"), ({ email }) => email);
  const wrong = rows.flatMap(({ Email, says }, index) => {
    const { status, error, ...result } = results[index] ?? {};
    const count = stored.get(Email)?.length ?? 0;
    const agrees = says
      ? count === 0 && (status === "unknown" || (status === "failed" && error.includes(says)))
      : status === "unknown"
        ? count <= 1
        : status === "succeeded" && count === 1;
    return agrees && result.Email === Email ? [] : `Row ${index + 1} is stored ${count} times, and ${status}: ${error}`;
  });
  for (const [index, { status, error }] of results.entries())
    if (status === "unknown") console.log(`  Row ${index + 1} is unknown: ${error.split("\n", 1)[0]}`);
  console.log(`  ${(await task()).error}`);
  console.log(`  ${seen.saves} saves, ${seen.logins} logins, ${seen.limited} requests answered 429.`);
  console.log(`  ${Math.round((performance.now() - started) / 1000)} s, at a load of ${loadavg()[1]?.toFixed(1)}.`);
  assert.deepEqual(wrong, []);
  assert.equal(results.length, rows.length);
  assert.equal(seen.logins, 3);
  assert(
    results.filter(({ status }) => status === "unknown").length <= 4 * CONCURRENCY,
    "Only rows in flight may be unknown",
  );
  console.log("  results.csv agrees with the database.");
}
