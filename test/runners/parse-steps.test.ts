import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { webAddressesIn } from "../../src/core/addresses.ts";
import { parseSteps } from "../../src/runners/steps/parse.ts";

const read = (task) => parseSteps(task).map(({ tool, args }) => [tool.slice(8), ...Object.values(args)].join("|"));

test.each([
  ["open example.com and report the title", ["open|https://example.com/", "extract|title"]],
  ["Open 127.0.0.1:8123/a, then REPORT THE URL.", ["open|http://127.0.0.1:8123/a", "extract|url"]],
  ["\uFEFFopen localhost\r\n\r\ntake a screenshot\r\nsave as PDF\r\n", ["open|http://localhost/", "screenshot", "pdf"]],
  ["open <http://a.test/x,y?q=and&r=1,2>,click Go", ["open|http://a.test/x,y?q=and&r=1,2", "click|Go"]],
  ["1. click Sign in\n2) press Control+A\n - wait for Done", ["click|Sign in", "press|Control+A", "wait|Done"]],
  ['fill "Pay with" with "tea, milk and click"', ["fill|Pay with|tea, milk and click"]],
  ["fill Name with O'Brien and fill Sum with 1,000.50", ["fill|Name|O'Brien", "fill|Sum|1,000.50"]],
  ["fill “Note” with ‘it’s so, then’ and then click 'OK'.", ["fill|Note|it’s so, then", "click|OK"]],
  ['fill Note with "say \\"hi\\" now", fill Other with ""', ['fill|Note|say "hi" now', "fill|Other|"]],
  ['fill Note with "two\r\nlines"', ["fill|Note|two\nlines"]],
  ["select Trinidad and Tobago in Country", ["select|Country|Trinidad and Tobago"]],
  ["fill City, state and zip with Oslo", ["fill|City, state and zip|Oslo"]],
  ["Fill Email with a@b.test. Click Save. Report the text.", ["fill|Email|a@b.test", "click|Save", "extract|text"]],
  ["fill Company with Acme Inc. and click More...", ["fill|Company|Acme Inc.", "click|More..."]],
  ["report the title, url and the first  paragraph", ["extract|title", "extract|url", "extract|first paragraph"]],
  [
    'click button "Save and close"; click css=a[rel="next"]',
    ['click|button "Save and close"', 'click|css=a[rel="next"]'],
  ],
  [
    "Check Terms. Uncheck News. Hover over Help. Go back.",
    ["check|Terms|true", "check|News|false", "hover|Help", "back"],
  ],
  ["click Delete, accept the dialog,dismiss dialog", ["click|Delete", "dialog|true", "dialog|false"]],
  ['expect no Error, EXPECT NO "a, b"', ["wait|Error|3|true", "wait|a, b|3|true"]],
  [
    'expect No results, expect "no results", expect nothing',
    ["wait|No results|3", "wait|no results|3", "wait|nothing|3"],
  ],
  ["accept the dialog with Ann and expect Hello Ann", ["dialog|true|Ann", "wait|Hello Ann|3"]],
  ["type cd .. and press Enter and type Acme Inc.", ["type|cd ..", "press|Enter", "type|Acme Inc."]],
  [
    "upload terms and rates.pdf to Attachment, download Report",
    ["upload|Attachment|terms and rates.pdf", "download|Report"],
  ],
  ["save the whole table as a.csv", ["table|a.csv|auto"]],
  ["save the table as a.csv. Save table as b.xlsx following Next page.", ["table|a.csv", "table|b.xlsx|Next page"]],
  ["fill Password with {{secret:shop}}", ["fill|Password|{{secret:shop}}"]],
])("%j is understood", (task, steps) => expect(read(task)).toEqual(steps));

test.each([
  ["open example.com and find the cheapest flight", '"find the cheapest flight"'],
  ["fill Search with cats and buy one", '"buy one"'],
  ["open the pod bay doors", "one web address"],
  ["open sesame", "not a web address"],
  ["select Made in Italy in Origin", "two ways"],
  ['click "Save and report the title', "not closed"],
  ["report the price", '"report the price"'],
  ["press the red button", "one key"],
  ["wait for 5 seconds", "not a time"],
  ["fill Name and click Sign in with Google", '"fill Name"'],
  ["upload a.pdf to Send to bank", "two ways"],
  ["go home", '"go home"'],
  ["constructor x and y", '"constructor x"'],
  [" and ", "no step"],
])("%j is rejected", (task, reason) => {
  expect(() => parseSteps(task)).toThrow(reason);
  expect(() => parseSteps(task)).toThrow(/take a screenshot.*ERRAND_MODEL/);
});

test("any name and value survive in quotes", () => {
  const word = fc.oneof(fc.constantFrom(" and ", ", ", " with ", "\n", '"', "'", " then click "), fc.string());
  const text = fc.array(word).map((words) => words.join("").replaceAll("\\", "/"));
  const quote = (value) => `"${value.replaceAll('"', '\\"')}"`;
  fc.assert(
    fc.property(text, text, (target, value) => {
      const [step, ...rest] = parseSteps(`fill ${quote(target)} with ${quote(value)} and press Enter`);
      expect([step.args, rest.length]).toEqual([{ target, value }, 1]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([" ", "a", ", ", "\n", ". ", " '", ")", "a.", "and b "])("a megabyte of %j is answered", (unit) => {
  const task = `select x${unit.repeat(1_000_000 / unit.length)}y`;
  expect(() => parseSteps(task)).toThrow("ERRAND_MODEL");
  expect(webAddressesIn(task)).toEqual([]);
});

test.each([
  ["What is on example.com?", ["https://example.com/"]],
  [
    "see (https://a.test/wiki/Go_(game)), or [this](http://b.test/x).",
    ["https://a.test/wiki/Go_(game)", "http://b.test/x"],
  ],
  [
    "'localhost:3000/a', 127.0.0.1:81 and [::1]:82.",
    ["http://localhost:3000/a", "http://127.0.0.1:81/", "http://[::1]:82/"],
  ],
  ["打开example.com和http://127.0.0.1:81/x?q=1并比较", ["https://example.com/", "http://127.0.0.1:81/x?q=1"]],
  ["「https://a.test/」とhttps://b.test/wiki/東京を開いて", ["https://a.test/", encodeURI("https://b.test/wiki/東京")]],
  ["https://a.test/에서 example.com의 가격", ["https://a.test/", "https://example.com/"]],
  ["เปิดhttps://a.test/aแล้ว", ["https://a.test/a"]],
  ["Read https://a.test/wiki/X線 first", [encodeURI("https://a.test/wiki/X線")]],
  ["Открой пример.рф/путь сейчас", [new URL("https://пример.рф/путь").href]],
  ["http://a.test and again HTTP://A.test/", ["http://a.test/"]],
  ["mail ann.it@example.com README.md, report.pdf and Node.js 3.5 at 12:30, e.g. qty:5", []],
])("the addresses in %j", (text, urls) => expect(webAddressesIn(text).map(String)).toEqual(urls));
