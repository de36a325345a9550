import { type Function as FunctionNode, type Node, parse, type Token } from "acorn";
import { ancestor } from "acorn-walk";

interface Edit {
  at: number;
  insert: string;
  remove?: number;
}

const ARGUMENTS = "(...$errandArguments)";

/** A program as the source of an async function, on the same lines. One expression gives its value without `return`. */
export function compile(code: string): string {
  try {
    return wrapAsyncFunctions(`async () => (${code.replace(/;\s*$/, "")}\n)`);
  } catch {
    return wrapAsyncFunctions(`async () => {${code}\n}`);
  }
}

/**
 * QuickJS does not report unhandled rejections, and an async function's promise is made where no script can see it.
 * So each async function becomes a plain one that passes that promise to the global `Promise`, which the guest watches.
 */
function wrapAsyncFunctions(source: string): string {
  const tokens: Token[] = [];
  const tree = parse(source, { ecmaVersion: "latest", onToken: tokens });
  const indexes = new Map(tokens.map(({ start }, index) => [start, index]));
  /** The start of the nearest token with this text, going forward (1) or back (-1) from a node. */
  const find = (text: string, { start }: Node, step: 1 | -1): number => {
    for (let index = indexes.get(start) as number; ; index += step) {
      const token = tokens[index] as Token;
      if (source.slice(token.start, token.end) === text) return token.start;
    }
  };
  const edits: Edit[] = [];
  const wrap = (node: FunctionNode, _state: unknown, ancestors: Node[]): void => {
    if (!node.async || node.generator) return;
    if (node.type === "ArrowFunctionExpression") {
      edits.push({ at: node.start, insert: `${ARGUMENTS} => Promise.resolve((` });
      edits.push({ at: node.end, insert: `)${ARGUMENTS})` });
      return;
    }
    // A method's node starts at its parameters, after `async` and its name.
    const isMethod = source[node.start] === "(";
    edits.push(
      { at: isMethod ? find("async", ancestors.at(-2) as Node, 1) : node.start, insert: "", remove: "async".length },
      // An arrow function keeps `this`, `arguments` and `super`.
      { at: find("(", node, 1), insert: `${ARGUMENTS} { return Promise.resolve((async ` },
      { at: find(")", node.body, -1) + 1, insert: " =>" },
      { at: node.end, insert: `)${ARGUMENTS}) }` },
    );
  };
  ancestor(tree, { Function: wrap });

  let result = "";
  let copied = 0;
  for (const { at, insert, remove = 0 } of edits.sort((a, b) => a.at - b.at)) {
    result += source.slice(copied, at) + insert;
    copied = at + remove;
  }
  return result + source.slice(copied);
}
