import { type Approval, approvalQuestion, type WriteMode } from "../../core/approval.ts";
import type { BrowserTurn } from "../../core/browser.ts";
import { messageOf } from "../../core/error.ts";
import { KeyedSemaphore } from "../../core/keyed-semaphore.ts";
import type { PageEvent } from "../../core/page.ts";
import { clip } from "../../core/page-text.ts";
import type { Notices } from "../host/notices.ts";
import type { Action, Input } from "../ledger/entries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { isKeepAlive } from "../ledger/words.ts";
import * as rules from "./write-rules.ts";

const KEPT_INPUTS = 50;
/** A page that keeps sending while its caller thinks must not pile up questions. */
const MAX_HELD = 50;
const DRY_RUN = "this is a dry run (writes: deny), which ends here";

interface GateOwner {
  readonly turn?: BrowserTurn;
  readonly notices: Notices;
  /** A person is using the pages through the live view. */
  readonly takenOver: boolean;
}

export interface HeldWrite extends rules.Outgoing {
  /** Lets it go or drops it. False if the page had given it up. */
  release(send: boolean): Promise<boolean>;
}

/** Decides which of one session's writes leave the browser, under `writes: "ask"` and `"deny"`. */
export class WriteGate {
  /** When the last question was answered. Limits on waiting count from then. */
  resumedAt = Number.NEGATIVE_INFINITY;
  /** What this turn would have sent, if it is a dry run. */
  denied: PageEvent[] = [];
  /** The address of a form that has been refused since the last input. */
  refusedForm?: string;
  #mode: WriteMode = "allow";
  /** After `browser.ask_first`, until the action after the one whose write was approved. */
  #askFirst?: { approved?: Action };
  #hadInput = false;
  #typed: Input[] = [];
  #last?: "signed-in" | "held";
  #held = 0;
  readonly #undecided = new Set<Promise<unknown>>();
  readonly #warned = new Set<string>();
  readonly #ownTraffic = new rules.OwnTraffic();
  readonly #questions = new KeyedSemaphore(1);

  constructor(private readonly owner: GateOwner) {}

  get mode(): WriteMode {
    return this.#mode === "allow" && this.#askFirst ? "ask" : this.#mode;
  }

  get isHolding(): boolean {
    return this.#held > 0;
  }

  /** The mode then holds between turns too, when there is nobody to ask. */
  newTurn(mode: WriteMode): void {
    this.#mode = mode;
    this.#askFirst = undefined;
    this.denied = [];
    this.#warned.clear();
  }

  askFirst(): void {
    this.#askFirst = {};
  }

  /** From now on, any write may be this input's doing. */
  noteInput(inputs: Input[] = []): void {
    this.#hadInput = true;
    this.refusedForm = undefined;
    this.#typed = [...this.#typed, ...inputs].slice(-KEPT_INPUTS);
    if (this.#askFirst?.approved) this.#askFirst = undefined;
  }

  /** Resolves once no write waits for a decision. */
  async idle(): Promise<void> {
    do await Promise.all(this.#undecided);
    while (this.isHolding);
  }

  /** Releases the write, one way or the other. */
  decide(found: HeldWrite | Promise<HeldWrite>, ledger: Ledger): Promise<void> {
    const decided = Promise.resolve(found).then(async (write) => {
      const passes = this.#passes(write, ledger);
      if (passes) return void (await write.release(true));
      if (write.entry) ledger.update(write.entry, { withheld: true });
      // It may be in the receipt already, and must leave it before the caller is asked.
      ledger.publish();
      const isTyped = rules.carriedBy(write, this.#typed).length > 0;
      if (!isTyped && rules.isDispensable(write)) await this.#drop(write);
      else await this.#hold(write, ledger, isTyped || rules.mayBeCaused(write));
    });
    const settled: Promise<unknown> = Promise.allSettled([decided]).then(() => this.#undecided.delete(settled));
    this.#undecided.add(settled);
    return decided;
  }

  #passes(write: HeldWrite, ledger: Ledger): boolean {
    const { mode, owner } = this;
    if (mode === "allow" || (mode === "ask" && owner.takenOver) || rules.isGraphqlQuery(write)) return true;
    const action = ledger.lastActing();
    const typed = rules.carriedBy(write, this.#typed);
    const mask = (text: string): string => owner.turn?.secrets?.mask(text) ?? text;
    if (action && rules.signsIn(write, action, mask, this.#last === "signed-in")) {
      this.#typed = this.#typed.filter((input) => !typed.includes(input));
      // The page behind the sign-in starts afresh, unless it may have a write of ours left to send.
      if (this.#last !== "held") [this.#hadInput, this.#last] = [false, "signed-in"];
      return true;
    }
    if (typed.length > 0 || write.navigates || write.payload.graphql === "mutation") return false;
    if (!/^(POST|WS)$/.test(write.method)) return false;
    if (!this.#hadInput) this.#ownTraffic.add(write);
    const isRepeated = this.#ownTraffic.has(write) && !(write.entry && rules.mayBeCaused(write));
    return !this.#hadInput || isRepeated || (write.method === "WS" && isKeepAlive(write.body));
  }

  async #drop({ method, url, release }: HeldWrite): Promise<void> {
    const text = `${method} ${clip(url.replace(/[?#].*/s, ""), 200)} was not sent, being usage data or a heartbeat.`;
    if (this.#warned.size < MAX_HELD && !this.#warned.has(text)) {
      this.#warned.add(text);
      this.owner.turn?.onWarning?.(this.owner.turn.secrets?.mask(text) ?? text);
    }
    await release(false);
  }

  async #hold(write: HeldWrite, ledger: Ledger, isWork: boolean): Promise<void> {
    const { turn, notices } = this.owner;
    const approval = rules.approvalOf(write, ledger.mask);
    const action = ledger.lastActing();
    this.#last = "held";
    this.#held++;
    try {
      let refusal = await this.#refusal(write, approval, turn);
      if (!refusal && write.entry) ledger.update(write.entry, { withheld: false, since: performance.now() });
      if (refusal && write.navigates) this.refusedForm = write.url;
      const wasWaiting = await write.release(!refusal);
      if (!refusal && wasWaiting) {
        if (this.#askFirst && action?.kind === "commit") this.#askFirst.approved = action;
        return;
      }
      // A dry run goes on to the write that its own input causes.
      const declined = isWork || refusal !== DRY_RUN;
      if (write.entry) ledger.update(write.entry, { withheld: true, declined });
      refusal ??= "the page had given it up by the time that it was approved";
      const { method, url } = approval;
      const reason = `${method} ${clip(url, 200)} was not sent: ${refusal}.`;
      const event: PageEvent = { type: "refused", method, url, reason };
      if (declined) notices.add(event);
      if (refusal !== DRY_RUN || this.denied.length >= MAX_HELD) return;
      this.denied.push(event);
      turn?.onWrite?.({ ...approval, id: crypto.randomUUID(), step: action?.step, outcome: "refused", sent: false });
    } finally {
      this.#held--;
    }
  }

  /** Why it may not be sent, if it may not. */
  async #refusal({ entry }: HeldWrite, approval: Approval, turn?: BrowserTurn): Promise<string | undefined> {
    if (this.mode === "deny") return DRY_RUN;
    if (!turn) return "no task was running that could have asked for approval";
    if (this.#held > MAX_HELD) return `${MAX_HELD} writes were waiting for approval already`;
    const ask = async (): Promise<string | undefined> => {
      if (entry?.endedAt !== undefined) return "the page gave it up";
      const approved = await turn.approve(approvalQuestion("Send this?", approval), approval);
      return approved ? undefined : "the caller declined it";
    };
    return await this.#questions
      .run("", ask)
      .catch((error) => `it was not approved. ${messageOf(error).replace(/\.$/, "")}`)
      .finally(() => (this.resumedAt = performance.now()));
  }
}
