import { afterAll, expect, test } from "bun:test";
import { until } from "../support/wait.ts";
import { startScripted } from "./support.ts";

const errand = await startScripted();
afterAll(() => errand.stop());

const labels = { customer: "Acme & Söhne", "order no.": "A-77" };
const paid = await errand.run('return "Paid in full"', { labels });
const declined = await errand.run('throw new Error("Card " + "decl" + "ined")', { no_retry: true });
const list = (query) => errand.fetch(`/tasks?${query}`);
const found = async (query) => (await (await list(query)).json()).map(({ id }) => id);

test("labels come back with the task, and q finds labels, answers, errors and ids", async () => {
  expect(paid.labels).toEqual(labels);
  for (const q of ["sohne", "A-77", "paid full", paid.id]) expect(await found(`q=${q}`), q).toEqual([paid.id]);
  expect(await found("q=declined&status=failed")).toEqual([declined.id]);
  expect(await found("q=+")).toEqual([declined.id, paid.id]);
});

test("since and until take a date or a time, in any zone", async () => {
  const day = paid.updated_at.slice(0, 10);
  const inParis = new Date(Date.parse(paid.updated_at) + 3_600_000).toISOString().replace("Z", "+01:00");
  for (const time of [day, paid.updated_at, paid.updated_at.slice(0, -1), inParis, encodeURIComponent(inParis)]) {
    expect(await found(`since=${time}&until=${time}`), time).toContain(paid.id);
  }
  expect([
    await found("until=2020-01-01"),
    await found("q=paid&since=9999-01-01"),
    await found("q=paid&until=1900-01-01"),
  ]).toEqual([[], [], []]);
});

test("a time or a label that does not fit is refused, naming the field", async () => {
  for (const time of ["yesterday", "1700000000", "2027-02-30", "2027-13-01", "01/02/2027", "2027-01-01T25:00"]) {
    expect((await (await list(`since=${time}`)).json()).error, time).toMatchObject({ code: 400, field: "since" });
  }
  const tooMany = Object.fromEntries(Array.from({ length: 33 }, (_, n) => [`k${n}`, "v"]));
  for (const bad of [{ n: 1 }, ["a"], { "": "v" }, { k: "v".repeat(1001) }, tooMany]) {
    const { error } = await (await errand.post("/tasks", { task: "return 1", labels: bad })).json();
    expect(error).toMatchObject({ code: 400, message: expect.stringContaining("labels") });
  }
});

test("a task that has expired is not found, though a new one has taken its row", async () => {
  await using brief = await startScripted({ RETENTION_SECS: 1 });
  const total = async (q) => (await brief.fetch(`/tasks?q=${q}`)).headers.get("x-total-count");
  const id = await brief.submit('await ctx.ask("first")');
  expect(await total("first")).toBe("1");
  await brief.cancel(id);
  await until(async () => (await brief.fetch(`/tasks/${id}`)).status === 404);
  await brief.submit('await ctx.ask("second")');
  expect([await total("first"), await total("second")]).toEqual(["0", "1"]);
});
