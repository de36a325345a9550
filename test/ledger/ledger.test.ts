// The ledger's rules need no browser: each case enters facts, and asks what follows from them.

import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { Ledger } from "../../src/browser/ledger/ledger.ts";
import { meaningOf } from "../../src/browser/ledger/messages.ts";
import { outcomeOf } from "../../src/browser/ledger/outcome.ts";
import { carries, payloadOf, receiptFields } from "../../src/browser/ledger/payload.ts";
import { replyOf } from "../../src/browser/ledger/reply.ts";
import { rolesOf } from "../../src/browser/ledger/roles.ts";
import { treatmentOf } from "../../src/browser/ledger/timers.ts";
import { shouldWait } from "../../src/browser/ledger/waiting.ts";

const TYPED = "Zoë Müller";
const SAVE = { path: "/save", body: JSON.stringify({ name: TYPED }) };

/** A fill and a click, and the requests that the click caused. One with no `status` is still open. */
function clicked(...requests) {
  const ledger = new Ledger({ mask: (text) => text, wrote() {}, warn() {} });
  const tab = { id: "tab", url: "https://shop.test/" };
  ledger.begin(tab, { kind: "edit", inputs: [{ text: TYPED }] });
  const action = ledger.begin(tab, { kind: "commit" });
  const entries = requests.map(({ path, host = "shop.test", body = "", status, ...more }) => {
    const facts = {
      id: path,
      kind: "request",
      cause: "action",
      tabId: "tab",
      method: "POST",
      payload: payloadOf(body),
    };
    return ledger.add({ ...facts, url: `https://${host}${path}`, sameSite: host === "shop.test", ...more });
  });
  for (const [at, { status }] of requests.entries()) {
    const now = performance.now();
    if (status) ledger.update(entries[at], { status, answeredAt: now, endedAt: now });
  }
  action.waited = true;
  return { ledger, action };
}

const waiting = ({ ledger }, moment) =>
  shouldWait(ledger.actions, "tab", { moment, now: performance.now(), unattended: true });
const failures = ({ action }) => outcomeOf(action).findings.map(({ event }) => event.type);

describe("roles", () => {
  test.each([
    ["what carries the input, beside what does not", [SAVE, { path: "/audit" }], ["work", "side"]],
    [
      "an address named like analytics that carries it",
      [{ ...SAVE, path: "/api/track" }, { path: "/other" }],
      ["work", "work"],
    ],
    ["another site's copy of it", [SAVE, { ...SAVE, host: "crm.test" }], ["work", "side"]],
    ["the page's own request", [{ path: "/alive", cause: "page" }], ["own"]],
    ["the page's own request that carries it", [{ ...SAVE, cause: "page" }], ["work"]],
    [
      "a GraphQL query that carries it",
      [{ path: "/gql", body: JSON.stringify({ query: "query { a }", variables: { q: TYPED } }) }],
      ["read"],
    ],
    ["a DELETE, beside a plain POST", [{ path: "/a", method: "DELETE" }, { path: "/audit" }], ["work", "side"]],
  ])("%s", (_, requests, roles) => {
    expect(rolesOf(clicked(...requests).action).map(({ role }) => role)).toEqual(roles);
  });

  test("a refused request that carries the input fails the action, whatever its address", () => {
    const segment = fc.constantFrom("api", "track", "event", "collect", "analytics", "poll", "v1", "telemetry", "save");
    fc.assert(
      fc.property(fc.array(segment, { maxLength: 3 }), fc.constantFrom("shop.test", "files.test"), (segments, host) => {
        const refused = { ...SAVE, path: `/${segments.join("/")}`, host, status: 500 };
        expect(failures(clicked(refused, { path: "/other", status: 200 }))).toEqual(["request-failed"]);
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});

describe("waiting", () => {
  test("is for the work, and not for a request beside it", () => {
    const { entries, plan } = waiting(clicked(SAVE, { path: "/notify" }), "action");
    expect([entries.map(({ id }) => id), plan.ignored]).toEqual([["/save"], ["https://shop.test/notify"]]);
  });

  test.each([
    ["a brief timer", { delayMs: 300 }, [], "action", "forward"],
    ["a brief pause after a request", { delayMs: 300, after: "read" }, [], "action", "wait"],
    ["an Undo period, during its action", { delayMs: 20_000 }, [], "action", "skip"],
    ["an Undo period, before the page is left", { delayMs: 20_000 }, [], "leave", "forward"],
    ["a long timer after an accepted save", { delayMs: 20_000 }, [{ ...SAVE, status: 200 }], "leave", "skip"],
    ["the pause before a retry", { delayMs: 4000, after: "failure" }, [{ ...SAVE, status: 503 }], "action", "wait"],
    ["a socket's heartbeat limit", { delayMs: 5000, after: "message" }, [], "leave", "skip"],
    ["a countdown", { delayMs: 1000, loop: "ticker", idleMs: 3000 }, [], "leave", "forward"],
    ["a clock", { delayMs: 1000, loop: "ticker", idleMs: 12_000 }, [], "leave", "skip"],
    ["a poll", { delayMs: 1000, loop: "poll", after: "read" }, [], "leave", "skip"],
  ])("%s", (_, timer, requests, moment, treatment) => {
    const made = clicked(...requests);
    expect(treatmentOf({ type: "timer", action: made.action.id, ...timer }, waiting(made, moment).plan)).toBe(
      treatment,
    );
  });
});

test.each([
  [{ success: false, data: { message: "No" } }, "no", "No"],
  [{ status: "error", msg: "No" }, "no", "No"],
  [[{ result: 1 }, { error: { code: 1, message: "No" } }], "no", "No"],
  [{ data: { add: { id: 1 } }, errors: [{ message: "No avatar" }] }, "partly", "No avatar"],
  [{ data: { remove: [{ result: "NOT_DELETED", message: "In use" }] } }, "no", "In use"],
  [{ data: { remove: [{ result: "DELETED" }, { result: "NOT_DELETED", message: "In use" }] } }, "partly", "In use"],
  [{ state: "queued" }, "unfinished", undefined],
  [{ ok: true, errors: [] }, "yes", undefined],
  [{ error: null, errors: {} }, undefined, undefined],
  [{ data: { id: 1, error: "the job's own" } }, undefined, undefined],
])("the answer %j says %s", (body, says, message) => {
  const reply = replyOf(JSON.stringify(body), false);
  expect([reply.says, reply.message]).toEqual([says, message]);
});

test.each([
  [{ text: "Category not updated.", tone: "red", boxed: true }, "error"],
  [{ text: "Nome già usato", tone: "red", field: "kept" }, "error"],
  [{ text: "This field is required", tone: "red", field: "emptied" }, "none"],
  [{ text: "Overdue", tone: "red", boxed: true }, "none"],
  [{ text: "Balance: -20.00", tone: "red" }, "none"],
  [{ text: "AT", tone: "green", boxed: true }, "none"],
  [{ text: "Zapis je shranjen", tone: "green", boxed: true }, "success"],
  [{ text: "Could not save" }, "maybe"],
  [{ text: "Imported with no errors" }, "success"],
  [{ text: "Warning: stock is low", tone: "red", prominent: true }, "warning"],
  [{ text: "Warning: the name is already taken", tone: "red", boxed: true }, "error"],
  [{ text: "This cannot be undone", tone: "red", prominent: true }, "warning"],
  [{ text: "Name must be well formed", tone: "red" }, "error"],
  [{ text: "Closed", tone: "red", boxed: true, field: "kept" }, "none"],
  [{ text: "Changed by someone else in the meantime", tone: "amber", boxed: true }, "warning"],
])("%j means %s", (message, meaning) => {
  expect(meaningOf(message, { inputs: [] }, true)).toBe(meaning);
});

test("a typed text is found in a body of any common format, and a credential never reaches the receipt", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab zoë"\\&=+%<é😀1'), maxLength: 30 }).map((rest) => `abc${rest}`);
  await fc.assert(
    fc.asyncProperty(text, async (name) => {
      const fields = { name, password: "hunter22", authenticity_token: "t0k3n" };
      const form = new FormData();
      for (const [key, value] of Object.entries(fields)) form.append(key, value);
      for (const body of [JSON.stringify(fields), `${new URLSearchParams(fields)}`, await new Response(form).text()]) {
        const payload = payloadOf(body);
        expect([name, "other"].map((typed) => carries(payload, "https://shop.test/", { text: typed }))).toEqual([
          true,
          false,
        ]);
        expect(receiptFields(payload, (value) => value)).toEqual({ name, password: "***", authenticity_token: "***" });
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});
