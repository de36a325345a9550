import { clip } from "../../core/page-text.ts";
import type { Write } from "../../core/receipt.ts";
import type { Row } from "../../files/table.ts";
import type { Attempt } from "../attempt.ts";

const QUOTED_CHARS = 300;

/** Decides when a batch's remaining rows are better left alone. */
export class StopRule {
  /** Why no further row starts. */
  reason?: string;
  /** Rows that are under way must not sign in either. */
  isLoginRefused = false;
  #failures = 0;
  #lastObstacle: unknown;

  constructor(private readonly maxFailures: number) {}

  rowEnded({ error, effect, signedOut, transient }: Attempt, url = ""): void {
    this.#failures = error ? this.#failures + 1 : 0;
    const said = `The last error: ${clip(error?.message.replace(/\s+/g, " ") ?? "", QUOTED_CHARS)}`;
    const site = URL.parse(url)?.host ?? "The site";
    const obstacle =
      error &&
      effect === "none" &&
      (signedOut ? `${site} has signed Errand out` : transient && `${site} is busy or down`);
    // Once may be that row's own fault, unless the site has said how long it will last.
    if (obstacle && (obstacle === this.#lastObstacle || transient?.retryAfterSecs))
      this.reason ??= `The batch stopped, since ${obstacle}. ${said}`;
    if (this.#failures >= this.maxFailures)
      this.reason ??= `The batch stopped after ${this.#failures} rows in a row did not succeed (max_failures). ${said}`;
    this.#lastObstacle = obstacle;
  }

  /** A row's own steps signed in, and were refused. Another row that would send the same could lock the account. */
  loginRefused({ fields = {}, message }: Write, row: Row, others: Row[]): void {
    const sent = Object.keys(row).filter((name) => Object.values(fields).includes(String(row[name])));
    if (!others.some((other) => sent.every((name) => other[name] === row[name]))) return;
    this.isLoginRefused = true;
    this.reason ??= `The batch stopped, since its login was refused.${message ? ` The site said: ${message}` : ""}`;
  }
}
