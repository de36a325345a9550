import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { compile } from "../../src/runners/program/compile.ts";

/** Each way to write an async function, as an expression that calls it and so gives a promise of `inner`. */
const FORMS = [
  (inner) => `(async () => ${inner})()`,
  (inner) => `(async x=>({ v: [x, await ${inner}] }))(1)`,
  (inner) => `(async function (a, b = ${inner}) /* ) */ { return [arguments.length, await b] })(0)`,
  (inner) => `(() => { return f(2); async function f(a,)\n{ var a; return [a, await ${inner}] } })()`,
  (inner) => `({ n: 3, async "a (b"() { return [this.n, await ${inner}] } })["a (b"]()`,
  (inner) => `({ async [("async")]({ a } = { a: 4 }) { return [a, await ${inner}] } }).async()`,
  (inner) =>
    `(class extends Array { static async #m() { return [super.name, await ${inner}] } static m = () => this.#m() }).m()`,
  (inner) => `(async function* () { yield ${inner} })().next()`,
  (inner) => `(async () => \`async () => \${JSON.stringify(await ${inner})}\` + /async (function)/.source)()`,
];

test("a compiled program gives the same value on the same lines", async () => {
  const evaluate = (source) => new Function(`return ${source}`)()();
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...FORMS), { maxLength: 6 }), async (forms) => {
      const code = `return ${forms.reduce((inner, form) => form(inner), "7")}`;
      expect(await evaluate(compile(code))).toEqual(await evaluate(`async () => {${code}}`));
      expect(compile(code).split("\n")).toHaveLength(code.split("\n").length + 1);
    }),
    { seed: 1, numRuns: 300 },
  );
});
