import type { BrowserSession, SessionState } from "../core/browser.ts";
import { ErrandError, invalid, messageOf } from "../core/error.ts";
import { hashJson } from "../core/json.ts";
import { KeyedSemaphore } from "../core/keyed-semaphore.ts";
import type { ResolvedOptions } from "../core/options.ts";
import type { Caller } from "../core/task.ts";
import { namesIn } from "../core/template.ts";
import type { RunContext } from "../core/tool.ts";
import { decryptPasswords } from "../core/url-passwords.ts";
import type { Attempt } from "./attempt.ts";
import type { Context } from "./context.ts";
import type { WorkerDeps } from "./deps.ts";

/** In a context's memory: a hash of the login that it last ran. */
export const SIGNED_IN_BY = "signed-in-by";
/** Logins in a row after which the site still asks for one. A site may be refusing them without saying so. */
const MAX_USELESS_LOGINS = 2;
const MAX_TRIES = 3;

type Work = (ctx: RunContext) => unknown;

const flowNameIn = (login: string): string | undefined => /^\s*([\w.-]+)\s*$/.exec(login)?.[1];

function loginWork({ plainSteps }: WorkerDeps, login: string): Work {
  const name = flowNameIn(login);
  return name ? (ctx) => ctx.invoke(name, {}, { actor: "caller", unattended: true }) : plainSteps(login);
}

/** Refuses a login that is neither a flow's name nor plain steps. */
export async function checkLogin(deps: WorkerDeps, { login, policy }: ResolvedOptions, caller: Caller): Promise<void> {
  if (login === undefined) return;
  if (!deps.browser) throw invalid("This server has no browser, so it cannot run a login.", "login");
  const [unfilled] = namesIn(login);
  if (unfilled)
    throw invalid(`login is no template, so {{${unfilled}}} has no value. Write it out, or send a secret.`, "login");
  const name = flowNameIn(login);
  try {
    await (name ? deps.registry.find(name, "caller", policy, caller) : deps.plainSteps(login));
  } catch (error) {
    throw invalid(`login must be plain steps or a flow's name. ${messageOf(error)}`, "login");
  }
}

/** Work that needs a login, in one browser. */
export interface SignedInWork {
  browser: BrowserSession | undefined;
  signIn(work: Work): Promise<Attempt>;
  run(): Promise<Attempt>;
  signedIn?(): Promise<void>;
  /** Is called when the work is to be done again. */
  again(why: string): void;
  warn(text: string): void;
}

/** Keeps a task signed in, in every browser that it uses, with one login at a time. */
export class Login {
  /** What a browser starts from: the cookies, storage and page that the last login left. */
  state?: SessionState;
  /** It is not tried again after this. */
  failure?: ErrandError;
  #isDue: boolean;
  #isFirst = true;
  #uselessLogins = 0;
  readonly #stateOf = new WeakMap<BrowserSession, SessionState>();
  readonly #oneAtATime = new KeyedSemaphore(1);

  constructor(
    private readonly deps: WorkerDeps,
    private readonly context: Context,
    private readonly login: string | undefined,
  ) {
    // A task that runs again has the login that was stored, with its password encrypted.
    this.login &&= decryptPasswords(this.login, deps.settings, context.owner);
    this.#isDue = login !== undefined && context.memory.get(SIGNED_IN_BY) !== hashJson(this.login);
  }

  /** Other browsers start from what this one holds now. */
  async share(browser: BrowserSession): Promise<void> {
    this.state = await browser.export();
    this.#stateOf.set(browser, this.state);
  }

  isCurrent(browser: BrowserSession): boolean {
    return this.#stateOf.get(browser) === this.state;
  }

  /** Gives the browser the newest login, if it has an older one. */
  update(browser: BrowserSession): void {
    if (!this.state || this.isCurrent(browser)) return;
    browser.adopt(this.state);
    this.#stateOf.set(browser, this.state);
  }

  /** Signs in if that is due, and does the work: again, if it met the sign-in page and the site kept nothing of it. */
  async around(work: SignedInWork): Promise<Attempt> {
    const { browser } = work;
    if (!browser) return await work.run();
    for (let tries = 1; ; tries++) {
      const failed = await this.#oneAtATime.run("", () => this.#signInIfDue(work, browser));
      if (failed) return failed;
      this.update(browser);
      const tried = await work.run();
      if (!tried.signedOut && !tried.transient) this.#uselessLogins = 0;
      if (!tried.signedOut || this.login === undefined) return tried;
      const givesUp = this.isCurrent(browser) && this.#uselessLogins >= MAX_USELESS_LOGINS;
      if (this.isCurrent(browser) && !givesUp) this.#isDue = true;
      if (tried.effect !== "none") return tried;
      if (givesUp || tries === MAX_TRIES) {
        const message = `The site asks Errand to sign in, though the login has just run. ${tried.error?.message ?? ""}`;
        return { ...tried, error: new ErrandError("failed", message.trim()) };
      }
      work.again("The site has signed Errand out. Signing in again.");
    }
  }

  /** Gives the attempt if it failed. */
  async #signInIfDue(work: SignedInWork, browser: BrowserSession): Promise<Attempt | undefined> {
    const { deps, context, login } = this;
    if (this.failure) return { error: this.failure, writes: [], effect: "none" };
    if (!this.#isDue || login === undefined) return undefined;
    const { cookies, origins } = (await browser.export()).storage;
    // With another login in its memory, it would be signed in as somebody else.
    const mayBeSignedIn = this.#isFirst && !context.memory.has(SIGNED_IN_BY) && cookies.length + origins.length > 0;
    const tried = await work.signIn(loginWork(deps, login));
    const { error, signedOut, transient, writes } = tried;
    if (transient || error?.kind === "canceled") return { ...tried, signedOut: false, effect: "none" };
    if (mayBeSignedIn && error?.kind === "failed" && !signedOut && writes.length === 0) {
      work.warn("The login found no sign-in form, so the task went on with the login that its context had.");
    } else if (error || signedOut) {
      const cause = error?.message ?? "The site still shows its sign-in form.";
      this.failure = new ErrandError("failed", `The login failed, and was not tried again. ${cause}`, { cause: error });
      return { error: this.failure, writes: [], effect: "none" };
    }
    context.memory.set(SIGNED_IN_BY, hashJson(login));
    this.#uselessLogins++;
    this.#isFirst = false;
    await this.share(browser);
    this.#isDue = false;
    await work.signedIn?.();
  }
}
