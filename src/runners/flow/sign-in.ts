// A flow that begins by signing in must also work where someone is signed in already.
import type { BrowserSession } from "../../core/browser.ts";
import { argumentText, type FlowStep } from "../../core/flow.ts";
import { fillText, namesUsed, type Values } from "../../core/template.ts";
import type { RunContext } from "../../core/tool.ts";
import { fillArguments } from "./fill.ts";
import { partsOf } from "./generalize.ts";
import { wordsOf } from "./patterns.ts";

/** Who a flow last signed in, and in which task. */
const signedIn = new WeakMap<BrowserSession, { user: bigint | number; taskId?: string }>();

export interface SignIn {
  open: FlowStep;
  /** From the one after `open` to the one that sends the password. */
  steps: FlowStep[];
}

/** The sign-in whose first step is at this place, if there is one. */
export function signInAt(steps: readonly FlowStep[], at: number): SignIn | undefined {
  const open = steps[at - 1];
  if (open?.tool !== "browser.open") return undefined;
  const end = steps.findIndex((step, index) => index >= at && (step.signs_in || step.tool === "browser.open"));
  return steps[end]?.signs_in && steps[end].args.code === undefined
    ? { open, steps: steps.slice(at, end + 1) }
    : undefined;
}

const userOf = ({ steps }: SignIn, values: Values): bigint | number =>
  Bun.hash(fillText(steps.map(({ args }) => args.value ?? args.text ?? "").join("\n"), values));

/** After a successful run, remembers which user is signed in. */
export function rememberSignIn(steps: readonly FlowStep[], values: Values, { browser, taskId }: RunContext): void {
  for (const at of steps.keys()) {
    const signIn = signInAt(steps, at);
    if (signIn && browser) signedIn.set(browser, { user: userOf(signIn, values), taskId });
  }
}

/** Whether this run's user is signed in. Anyone else is signed out, so that the work is not done in their name. */
export async function skipsSignIn(signIn: SignIn, values: Values, ctx: RunContext): Promise<boolean> {
  const { browser, taskId } = ctx;
  if (!browser) return false;
  const [first] = signIn.steps as [FlowStep];
  const name = wordsOf(partsOf(String(first.args.target)).name).join(" ");
  const isFirstControl = (state: string): boolean => wordsOf(state).slice(1).join(" ") === name;
  const showsForm = (await browser.showsSignIn()) || (await browser.visibleText())?.states.some(isFirstControl);
  const known = signedIn.get(browser);
  const isSame = known?.user === userOf(signIn, values);
  const isFixed = namesUsed(argumentText(signIn.steps), values).length === 0;
  // Between two tasks, another user may have signed in.
  if (!showsForm && (isFixed ? !known || isSame : isSame && taskId && known?.taskId === taskId)) return true;
  signedIn.set(browser, { user: 0 });
  if (showsForm) return false;
  await signOut(browser);
  await ctx.invoke(signIn.open.tool, fillArguments(signIn.open.args, values), { actor: "script", quiet: "always" });
  return false;
}

/** Drops the current site's cookies and storage. */
async function signOut(browser: BrowserSession): Promise<void> {
  const host = URL.parse(browser.page?.url ?? "")?.hostname;
  const { storage } = await browser.export();
  const cookies = storage.cookies.filter(({ domain }) => !`.${host}`.endsWith(domain.replace(/^\.?/, ".")));
  const origins = storage.origins.filter(({ origin }) => new URL(origin).hostname !== host);
  browser.adopt({ storage: { cookies, origins }, tabs: [] });
}
