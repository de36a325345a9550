import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { createApp } from "../../src/app.ts";
import { applyEvent } from "../../src/core/event.ts";
import { textMessage } from "../../src/core/message.ts";
import { newTask } from "../../src/core/task.ts";
import { createLogger } from "../../src/log.ts";
import { withDefaults } from "../../src/read-settings.ts";
import { tempDir } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { startNats } from "./nats.ts";

const nats = await startNats();
afterAll(nats.stop);

const never = new AbortController().signal;
const FOREVER = { maxAgeMs: 1e12, maxBytes: 1e15 };
const status = (state) => ({ type: "status", state });
const progress = (text) => ({ type: "progress", text });
const unique = () => crypto.randomUUID();

const SETS = {
  SQLite: () => ({}),
  NATS: () => ({ natsUrl: [nats.url], fleetName: unique(), fleetKey: ["key"] }),
};

describe.each(Object.keys(SETS))("%s", (set) => {
  const ran = [];
  const gates = new Map();
  const runner = async (text, ctx) => {
    ran.push(text);
    await gates.get(text)?.promise;
    return text === "ask" ? ctx.ask("What?") : `${text} after ${ctx.history.length}`;
  };
  const open = async (more = {}) => {
    const settings = withDefaults({ taskMode: "tools", dataDir: tempDir(), ...SETS[set](), ...more });
    return createApp({ settings, env: {}, log: await createLogger("silent"), role: "server", runner });
  };
  let app;
  let journal;
  beforeAll(async () => {
    app = await open({ concurrency: 1, maxQueued: 3 });
    journal = app.store.journal;
    await app.queue.start();
  });
  afterAll(() => app[Symbol.asyncDispose]());

  const taskOf = (owner, contextId = "c", text = "hi") =>
    newTask(unique(), { owner, contextId }, textMessage("user", text), {});
  async function create(owner, { contextId, text, at, into = journal } = {}) {
    const task = { ...taskOf(owner, contextId, text), ...(at && { updatedAt: at }) };
    await into.create(task);
    const events = [];
    const record = (change, at = Date.now()) => {
      const event = { ...change, seq: task.seq + 1, at };
      applyEvent(task, event);
      events.push(event);
      return into.append(task, event);
    };
    return { task, id: task.id, events, record };
  }

  describe("journal", () => {
    test("gives back the task and its events from any point, however they were batched", async () => {
      const chunk = fc.record({
        id: fc.constantFrom("a", "b"),
        parts: fc.string().map((text) => [{ kind: "text", text }]),
      });
      const change = fc.oneof(
        { weight: 8, arbitrary: fc.string({ unit: "grapheme" }).map(progress) },
        { weight: 8, arbitrary: fc.record({ type: fc.constant("artifact"), artifact: chunk, append: fc.boolean() }) },
        { weight: 1, arbitrary: fc.constantFrom(status("running"), status("input-required"), { type: "side-effect" }) },
      );
      const steps = fc.array(fc.tuple(change, fc.boolean()), { maxLength: 40, size: "max" });
      const property = fc.asyncProperty(steps, fc.nat(42), async (changes, from) => {
        const { task, id, events, record } = await create("ann");
        const live = Array.fromAsync(journal.follow(id, 0, never));
        for (const [change, waits] of changes) {
          const stored = record(change);
          if (waits) await stored;
        }
        await record(progress("last"));
        expect(await journal.get(id)).toEqual(task);
        await record(status("succeeded"));
        expect(await journal.get(id)).toEqual(task);
        expect(await live).toEqual(events);
        expect(await Array.fromAsync(journal.follow(id, from, never))).toEqual(events.slice(from));
      });
      await fc.assert(property, { seed: 11, numRuns: 15 });
    });

    test("holds tasks and events larger than a message", async () => {
      const { task, id, events, record } = await create("ann", { text: "é".repeat(900_000) });
      record(progress("x".repeat(1_500_000)));
      await record(status("failed"));
      expect(Bun.deepEquals(await journal.get(id), task)).toBe(true);
      expect(Bun.deepEquals(await Array.fromAsync(journal.follow(id, 0, never)), events)).toBe(true);
    });

    test("a reader that falls far behind misses nothing, and one that aborts ends quietly", async () => {
      const { id, events, record } = await create("ann");
      await record(progress("first"));
      const leave = new AbortController();
      const [slow, leaving] = [never, leave.signal].map((signal) => journal.follow(id, 0, signal));
      await Promise.all([slow.next(), leaving.next()]);
      const waiting = leaving.next();
      leave.abort();
      expect((await waiting).done).toBe(true);
      for (let count = 0; count < 150; count++) await record(progress("more"));
      await record(status("canceled"));
      expect(await Array.fromAsync(slow)).toEqual(events.slice(1));
    });

    test("knows nothing of other ids, whatever they hold", async () => {
      await create("ann");
      for (const id of ["", "*", ">", "a.b c\r\n", "x".repeat(100_000)]) {
        expect(await journal.get(id)).toBeUndefined();
        expect(await Array.fromAsync(journal.follow(id, 0, never))).toEqual([]);
      }
    });

    test("finds an owner's tasks by words, labels, id and time, as they now stand", async () => {
      const owner = unique();
      const ticket = unique();
      const texts = [
        "Pay invoice 1007 at Café Zoë",
        "pay INVOICE 100",
        `Ticket ${ticket}`,
        "下载发票",
        'a "quoted" NOT near*',
      ];
      const made = [];
      for (const [at, text] of texts.entries())
        made.push(await create(owner, { text, at: 1000 + at, contextId: `c${at}` }));
      await create("someone else", { text: texts[0] });
      const found = async (search, more = {}) => {
        const { tasks, total } = await journal.list(owner, { search, limit: 9, ...more });
        expect(total).toBe(tasks.length);
        return tasks.map(({ id }) => made.findIndex((it) => it.id === id));
      };
      expect(await found("invoice")).toEqual([1, 0]);
      made[0].task.options.labels = { customer: "Acme" };
      await made[0].record({ ...status("failed"), message: textMessage("agent", "Card declined") }, 2000);
      const expected = {
        invoice: [0, 1],
        "pay invo": [0, 1],
        "cafe ZOE\u0308": [0],
        100: [1],
        "customer=acme declined": [0],
        "pay ticket": [],
        发票: [3],
        '"quoted NOT near*': [4],
        "?": [],
        _: [],
        [ticket]: [2],
        [made[3].id.toUpperCase()]: [3],
        [made[3].id.slice(-8)]: [3],
      };
      for (const [search, indexes] of Object.entries(expected)) expect(await found(search), search).toEqual(indexes);
      expect(await found("invoice", { states: ["failed", "input-required"] })).toEqual([0]);
      expect(await found("invoice", { contextId: "c1" })).toEqual([1]);
      expect(await found("invoice", { updatedSince: 1001, updatedUntil: 1001 })).toEqual([1]);
      expect(await found(undefined, { updatedSince: 1002, updatedUntil: 1003 })).toEqual([3, 2]);
      const { nextCursor: cursor } = await journal.list(owner, { search: "pay", limit: 1 });
      expect(await journal.list(owner, { search: "pay", limit: 1, cursor })).toMatchObject({
        tasks: [{ id: made[1].id }],
        total: 2,
        nextCursor: undefined,
      });
    });

    test("any text can be searched for, and finds the task that holds it", async () => {
      const property = fc.asyncProperty(fc.string({ unit: "binary", maxLength: 40 }), async (noise) => {
        const owner = unique();
        const { id } = await create(owner, { text: `word ${noise}` });
        expect((await journal.list(owner, { search: `${noise} word`, limit: 1 })).tasks).toMatchObject([{ id }]);
      });
      await fc.assert(property, { seed: 22, numRuns: 40 });
    });

    test("lists an owner's tasks by last change, filtered, counted and paged", async () => {
      const owner = "a.b *";
      const made = [];
      for (let number = 0; number < 90; number++)
        made.push(await create(owner, { contextId: `c${number % 3}`, at: 1000 + (number >> 1) }));
      await create("someone else");
      const idsOf = ({ tasks }) => tasks.map(({ id }) => id);
      expect((await journal.list(owner, { limit: 1 })).total).toBe(90);
      await made[0].record(status("failed"), 5000);

      const seen = [];
      for (let page = {}; !page.tasks || page.nextCursor; ) {
        page = await journal.list(owner, { limit: 7, cursor: page.nextCursor });
        expect(page.total).toBe(90);
        seen.push(...idsOf(page));
      }
      expect(seen).toEqual([made[0], ...made.slice(1).reverse()].map(({ id }) => id));
      expect(await journal.list(owner, { limit: 5, states: ["failed", "canceled"] })).toEqual({
        tasks: [made[0].task],
        total: 1,
      });
      expect((await journal.list(owner, { limit: 5, contextId: "c1" })).total).toBe(30);
      expect((await journal.list(owner, { limit: 5, updatedSince: 1044 })).total).toBe(3);
      await expect(journal.list(owner, { limit: 5, cursor: "nonsense" })).rejects.toMatchObject({ kind: "invalid" });
    });

    test("tells an owner's watchers of new tasks and changes of state, and of nothing else", async () => {
      const told = [];
      const stop = journal.watch("watched", (id) => told.push(id));
      await create("unwatched");
      const [one, two] = [await create("watched"), await create("watched")];
      await one.record(progress("quiet"));
      await two.record(status("running"));
      await until(() => told.length >= 3);
      stop();
      expect(told).toEqual([one.id, two.id, two.id]);
    });

    test("expires finished tasks by age and then by size, oldest first, and never an unfinished one", async () => {
      await using fresh = await open();
      const { journal: into } = fresh.store;
      const unfinished = await create("ann", { into });
      const ids = [];
      for (const age of [60_000, 0, 0, 0]) {
        const { id, record } = await create("ann", { into });
        record({ type: "artifact", artifact: { id: "f", parts: [{ kind: "file", size: 100_000 }] } });
        await record(status("succeeded"), Date.now() - age);
        ids.push(id);
      }
      const expire = async (limits) => (await into.expire({ ...FOREVER, ...limits })).map(({ id }) => id);
      const total = async () => (await into.list("ann", { limit: 9 })).total;
      expect([await expire({}), await total()]).toEqual([[], 5]);
      expect(await expire({ maxAgeMs: 50_000 })).toEqual([ids[0]]);
      expect(await expire({ maxBytes: 250_000 })).toEqual([ids[1]]);
      expect([await expire({ maxBytes: 250_000 }), await total()]).toEqual([[], 3]);
      expect(await expire({ maxBytes: 1 })).toEqual(ids.slice(2));
      expect([await into.get(ids[3]), await into.get(unfinished.id), await total()]).toEqual([
        undefined,
        unfinished.task,
        1,
      ]);
    });
  });

  test("records behave as a sorted map, for any key and size", async () => {
    const { records } = app.store;
    const key = fc
      .array(fc.constantFrom("a", "b", "/", ".", "*", " ", "é"), { maxLength: 4 })
      .map((chars) => chars.join(""));
    const steps = fc.array(fc.tuple(key, fc.option(fc.integer())), { maxLength: 20, size: "max" });
    const property = fc.asyncProperty(steps, key, async (changes, prefix) => {
      const [collection, model] = [unique(), new Map()];
      for (const [name, value] of changes) {
        await (value === null ? records.delete(collection, name) : records.put(collection, name, { value }));
        model.set(name, value === null ? undefined : { value });
      }
      for (const [name, value] of model) expect(await records.get(collection, name)).toEqual(value);
      for (const start of ["", prefix, prefix.slice(0, 1)]) {
        const expected = [...model.keys()].sort().flatMap((name) => (name.startsWith(start) && model.get(name)) || []);
        expect(await records.list(collection, start)).toEqual(expected);
      }
    });
    await fc.assert(property, { seed: 11, numRuns: 15 });
    for (const letter of "xy") await records.put("large", "k", letter.repeat(2_000_000));
    expect((await records.get("large", "k")) === "y".repeat(2_000_000)).toBe(true);
  });

  test("files that were kept can be read in any range, by their owner alone, until they are removed", async () => {
    const { files } = app.store;
    const id = unique();
    const workspace = files.workspace("ann", id);
    const bytes = Buffer.from(Array.from({ length: 600_000 }, (_, index) => index % 253));
    await workspace.save("a b é.bin", bytes);
    await workspace.save("empty", "");
    for (const text of ["old", "new"]) {
      await workspace.replace("請求書.txt", text);
      await files.keep(workspace, ["請求書.txt"]);
    }
    await files.keep(workspace, ["a b é.bin", "empty"]);
    await files.release(workspace);
    expect(await new Response((await files.open("ann", id, "請求書.txt")).read(0, 3)).text()).toBe("new");

    const file = await files.open("ann", id, "a b é.bin");
    expect(file.size).toBe(bytes.length);
    const edges = [0, 1, 262_143, 262_144, 262_145, 524_288, 600_000];
    for (const [start, end] of edges.flatMap((from) => edges.filter((to) => to > from).map((to) => [from, to]))) {
      expect(bytes.subarray(start, end).equals(await new Response(file.read(start, end)).bytes())).toBe(true);
    }
    expect(await new Response((await files.open("ann", id, "empty")).read(0, 0)).text()).toBe("");
    expect(await files.open("bob", id, "empty")).toBeUndefined();
    expect(await files.open("ann", id, `../${id}/empty`)).toBeUndefined();

    const again = files.workspace("ann", id);
    await files.restore(again, ["a b é.bin"]);
    expect(bytes.equals(await Bun.file(again.pathOf("a b é.bin")).bytes())).toBe(true);
    await files.remove("bob", id);
    expect(await files.open("ann", id, "empty")).toBeDefined();
    await files.remove("ann", id);
    expect(await files.open("ann", id, "empty")).toBeUndefined();
  });

  describe("queue", () => {
    const add = async (contextId, text) => {
      const task = taskOf("queuer", contextId, text);
      await app.queue.add(task);
      return task;
    };
    const answerOf = async (task) => (await app.service.wait(task, never)).statusMessage.parts[0].text;

    test("runs turns in order, counts and bounds those that wait, and cancels them", async () => {
      gates.set("first", Promise.withResolvers());
      const tasks = [
        await add("one", "first"),
        await add("two", "a"),
        await add("two", "b"),
        await add("three", "unwanted"),
      ];
      expect(await app.queue.depth()).toBe(3);
      await expect(add("four", "too many")).rejects.toMatchObject({ kind: "busy" });
      await app.queue.control.cancel(tasks[3]);
      gates.get("first").resolve();
      expect(await Promise.all(tasks.map(answerOf))).toEqual([
        "first after 0",
        "a after 0",
        "b after 1",
        "The task was canceled.",
      ]);
      expect(ran).toEqual(["first", "a", "b"]);
      await until(async () => (await app.queue.depth()) === 0);
    });

    test("reaches a context to answer, list and close it", async () => {
      const { control } = app.queue;
      const task = await add("talk", "ask");
      expect(await answerOf(task)).toBe("What?");
      expect(await app.queue.contexts("queuer")).toContainEqual(
        expect.objectContaining({ contextId: "talk", busy: true }),
      );
      const waiting = await journal.list("queuer", { contextId: "talk", states: ["input-required"], limit: 1 });
      expect(waiting).toMatchObject({ tasks: [{ id: task.id }], total: 1 });
      expect(await app.queue.contexts("stranger")).toEqual([]);
      expect(await answerOf(await control.answer(task, textMessage("user", "this")))).toBe("this");
      await expect(control.answer(task, textMessage("user", "more"))).rejects.toMatchObject({ kind: "unsupported" });
      expect([await control.closeContext(task), await control.closeContext(task)]).toEqual([true, false]);
      await expect(control.saveProfile(task, "p")).rejects.toMatchObject({ kind: "not-found" });
    });

    test("runs named work once at a time", async () => {
      const done = Promise.withResolvers();
      const log = [];
      const first = app.queue.exclusively("job", () => log.push("first") && done.promise);
      await until(() => log.length > 0);
      await app.queue.exclusively("job", async () => log.push("meanwhile"));
      done.resolve();
      await first;
      await app.queue.exclusively("job", async () => log.push("after"));
      expect(log).toEqual(["first", "after"]);
    });
  });
});

test("of two nodes that have read a task, the second to write is shut out for good", async () => {
  const settings = withDefaults({ taskMode: "tools", dataDir: tempDir(), ...SETS.NATS() });
  const options = { settings, env: {}, log: await createLogger("silent"), role: "server" };
  await using one = await createApp(options);
  await using other = await createApp(options);
  const stale = newTask(unique(), { owner: "ann", contextId: "c" }, textMessage("user", "hi"), {});
  await one.store.journal.create(stale);
  const taken = await other.store.journal.take(stale, { id: "other", signal: never });
  const write = ({ store }, task, change) => {
    const event = { ...change, seq: task.seq + 1, at: Date.now() };
    applyEvent(task, event);
    return store.journal.append(task, event);
  };
  await write(other, taken, status("running"));
  await expect(write(one, stale, { type: "side-effect" })).rejects.toThrow("Another node has written");
  await expect(write(one, stale, status("succeeded"))).rejects.toThrow("Another node has written");
  expect(await one.store.journal.get(stale.id)).toEqual(taken);
});
