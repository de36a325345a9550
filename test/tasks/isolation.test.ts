import { afterAll, expect, test } from "bun:test";
import { until } from "../support/wait.ts";
import { clientOf, startGate, startScripted } from "./support.ts";

const errand = await startScripted({ TOKENS: "ada=ada-token-0123456789,bob=bob-token-0123456789", CONCURRENCY: 16 });
const [ada, bob] = ["ada", "bob"].map((name) => clientOf(errand, { authorization: `Bearer ${name}-token-0123456789` }));
const gate = startGate();
afterAll(() => Promise.all([errand.stop(), gate[Symbol.dispose]()]));

const late = (name) => `(async () => { ${gate.wait(name)} })()`;
const LEFTOVERS = {
  rejection: (name) => `${late(name)}.then(() => { throw new Error("private ${name}") });`,
  exit: (name) => `${late(name)}.then(() => process.exit());`,
  loop: (name) => `${late(name)}.then(() => { for (;;); });`,
  output: (name) => `${late(name)}.then(() => ctx.emit("private"));`,
  timer: (name) =>
    `setInterval(() => { if (globalThis.next) throw new Error("private") }, 5).unref(); ${late(name)}.catch(() => {});`,
};

for (const [kind, leftover] of Object.entries(LEFTOVERS)) {
  test(`a script's late ${kind} reaches no other task, even of the same caller`, async () => {
    expect(await ada.run(`globalThis.next = false; ${leftover(kind)} return "done"`)).toMatchObject({ output: "done" });
    const next = `globalThis.next = true; ${gate.wait(`${kind}-next`)} await Bun.sleep(30); ctx.emit("own")`;
    const ids = [await ada.submit(next), await bob.submit(next)];
    await gate.reached(`${kind}-next`, 2);
    gate.open(kind);
    gate.open(`${kind}-next`);
    const own = { status: "succeeded", output: "own", attempts: 1 };
    expect([await ada.finished(ids[0]), await bob.finished(ids[1])]).toMatchObject([own, own]);
    if (kind === "rejection") await until(() => errand.log().includes("private rejection"));
  });
}

test("a thread is reused, and never for another caller", async () => {
  await until(async () => (await ada.run("const seen = globalThis.ada; globalThis.ada = true; return seen")).output);
  const probes = await Promise.all(Array.from({ length: 8 }, () => bob.run("return globalThis.ada ?? 'unseen'")));
  expect(probes.map(({ output }) => output)).toEqual(Array(8).fill("unseen"));
});

test("what a failed attempt left pending does not act beside the next attempt", async () => {
  const id = await ada.submit(`
    const first = !(await Bun.file("tried").exists());
    const paid = (async () => { ${gate.wait("price")} ${gate.wait("pay", "POST")} })();
    if (first) { await Bun.write("tried", ""); throw new Error("once"); }
    await paid; return "paid"`);
  await until(async () => (await ada.get(id)).attempts === 2);
  gate.open("price");
  gate.open("pay");
  expect(await ada.finished(id)).toMatchObject({ output: "paid" });
  expect(gate.arrivals.filter((name) => name === "pay")).toHaveLength(1);
});
