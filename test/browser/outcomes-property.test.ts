// OUTCOME_CASES and OUTCOME_SEED set a longer run, whose latencies go up to 6 s. OUTCOME_AT_ONCE sets its width.

import { afterAll, expect, test } from "bun:test";
import { startProvider } from "../runners/provider.ts";
import { startErrand } from "../support/errand.ts";
import { framesOf } from "../tasks/support.ts";
import { generateCase } from "./generated-sites.ts";
import { startRawSite } from "./raw-site.ts";

const { OUTCOME_CASES, OUTCOME_SEED = 1, OUTCOME_AT_ONCE = 24 } = process.env;
const CASES = Number(OUTCOME_CASES ?? 20);
const RANGE = OUTCOME_CASES ? { longestMs: 6000, neverAnswers: true } : { longestMs: 1500, neverAnswers: false };
const ROOM = { CONCURRENCY: OUTCOME_AT_ONCE, MAX_LIVE_CONTEXTS: OUTCOME_AT_ONCE * 2, TRACE: "off" };
const TOLD_OF_FAILURE =
  /(POST|PUT|PATCH|DELETE) \S+\/save\d.* \((HTTP|net)|outcome is unknown|form was not sent|answered HTTP|download of .* failed|Could not load|site refused|signed out/;

const provider = await startProvider();
const [plain, modelled] = await Promise.all([
  startErrand(ROOM),
  startErrand({ ...ROOM, ...provider.settings("compatible") }),
]);
afterAll(() => Promise.all([plain.stop(), modelled.stop(), provider.stop()]));

/** The mock provider holds one reply at a time, and these cases run side by side. */
function reply(name, args) {
  const call = { index: 0, id: crypto.randomUUID(), function: { name, arguments: JSON.stringify(args) } };
  const chunk = { choices: [{ index: 0, delta: { tool_calls: [call] }, finish_reason: "tool_calls" }] };
  return new Response(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`, {
    headers: { "content-type": "text/event-stream" },
  });
}

// A careless model: it makes its calls one by one, and says that all is done unless it is told of a failure.
const plans = new Map();
provider.script(({ text }) => {
  provider.requests.length = 0;
  const failure = TOLD_OF_FAILURE.exec(text);
  if (failure)
    return reply("finish", {
      outcome: "failed",
      answer: `Gave up: ${text.slice(failure.index - 100, failure.index + 200)}`,
    });
  const plan = plans.get(/Case (\d+)/.exec(text)[1]);
  // A frame may come after the page, and is then looked for again.
  const repeats = /Nothing on the page matches/.test(text) && !plan.repeated;
  plan.repeated ||= repeats;
  if (!repeats) plan.last = plan.shift();
  return plan.last
    ? reply(`browser_${plan.last[0]}`, plan.last[1])
    : reply("finish", { outcome: "done", answer: "Done" });
});

async function runTask(errand, task) {
  const { id } = await (await errand.post("/tasks", { task })).json();
  const frames = await framesOf(await errand.fetch(`/tasks/${id}/events`));
  const steps = frames.flatMap(({ data: { tool, ms, events = [] } }) =>
    tool ? `${tool} ${ms} ms ${events.map(({ type, urls }) => urls ?? type)}` : [],
  );
  return { ...(await (await errand.fetch(`/tasks/${id}`)).json()), steps };
}

/** Gives how the case ended, and what is wrong with that, if anything. */
async function runCase(seed) {
  const { name, pages, steps, ending, fault, writes, files, works } = generateCase(seed, RANGE);
  await using site = await startRawSite(pages);
  const last = {
    nothing: [],
    report: [["read", {}, "report the text"]],
    leave: [["open", { url: `${site.url}/next` }, `open ${site.url}/next`]],
  }[ending];
  const byModel = seed % 8 < 2;
  plans.set(String(seed), [...steps, ...last]);
  const words = byModel
    ? `Case ${seed}: do the work on ${site.url}`
    : [`open ${site.url}`, ...[...steps, ...last].map((step) => step[2])].join(", ");
  const task = await runTask(byModel ? modelled : plain, words);

  const accepted = (path) => site.writes.filter((write) => write.path === path && write.status < 400).length;
  const received =
    works && writes.every((path) => accepted(path) === 1) && files.every((file) => task.artifacts.includes(file));
  const succeeded = task.status === "succeeded";
  // A model that is told of a refusal before the page's retry may give up, which is its own choice.
  const mayFail = !works || (byModel && fault === "retried");
  const wrong =
    (succeeded && !received && "succeeded, but the site did not get the work once") ||
    (!succeeded && !mayFail && "failed, though nothing stood in its way") ||
    (succeeded && ending === "report" && !task.output.includes("Done") && "reported the page too early");
  return {
    succeeded,
    wrong:
      wrong &&
      `Seed ${seed} (${name}${byModel ? ", by a model" : ""}) ${wrong}: ${task.error ?? task.output} [${task.steps}]`,
  };
}

test(
  "a task succeeds if and only if its site got the work",
  async () => {
    const seeds = Array.from({ length: CASES }, (_, at) => Number(OUTCOME_SEED) + at).values();
    const results = [];
    const worker = async () => {
      for (const seed of seeds) {
        const result = await runCase(seed);
        results.push(result);
        if (OUTCOME_CASES && (result.wrong || results.length % 100 === 0))
          console.log(results.length, result.wrong || "cases");
      }
    };
    await Promise.all(Array.from({ length: Number(OUTCOME_AT_ONCE) }, worker));
    const successes = results.filter(({ succeeded }) => succeeded).length;
    if (OUTCOME_CASES) console.log(`${successes} succeeded, ${results.length - successes} failed`);
    expect(results.flatMap(({ wrong }) => wrong || [])).toEqual([]);
    if (CASES >= 12) expect([successes > 0, successes < CASES]).toEqual([true, true]);
  },
  120_000 + CASES * 5000,
);
