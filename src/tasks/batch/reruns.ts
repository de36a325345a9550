// Which rows of earlier batches have been run again, so that none is repeated however often it is sent back.
import { hashJson } from "../../core/json.ts";
import { KeyedSemaphore } from "../../core/keyed-semaphore.ts";
import type { Store } from "../../core/store.ts";
import type { Caller } from "../../core/task.ts";
import type { RowResult } from "../../core/tool-task.ts";

export const RERUNS = "row-reruns";

/** A row of a later task that stands for an earlier row. It is `unknown` from before it runs until it has ended. */
export interface Rerun extends Pick<RowResult, "status"> {
  key: string;
  rowId: string;
  at: number;
}

const claiming = new KeyedSemaphore(1);

export const rowIdOf = (taskId: string, row: number): string => `${taskId}/${row}`;

/** A row's reruns form a chain, in which only a failed one gets a successor. */
export class Reruns {
  constructor(
    private readonly store: Store,
    private readonly owner: Caller,
  ) {}

  /** The row's last rerun, if it has had one. */
  async latest(rowId: string, except?: string): Promise<Rerun | undefined> {
    const reruns = await this.store.records.list<Rerun>(RERUNS, this.#key(rowId, ""));
    const next = reruns.find((rerun) => rerun.rowId !== except);
    return next && ((await this.latest(next.rowId, except)) ?? next);
  }

  /** Makes `rowId` the next rerun of the `earlier` row. If one that did not fail stands in the way, it gives that one. */
  claim(earlier: string, rowId: string): Promise<Rerun> {
    return claiming.run(this.owner, async () => {
      for (;;) {
        const latest = await this.latest(earlier, rowId);
        if (latest && latest.status !== "failed") return latest;
        const last = latest?.rowId ?? earlier;
        const claim: Rerun = { key: this.#key(last, rowId), rowId, status: "unknown", at: Date.now() };
        await this.save(claim);
        // Another node may have claimed it in the same moment. Then both give way, and look again.
        if (!(await this.latest(last, rowId))) return claim;
        await this.withdraw(claim);
      }
    });
  }

  save(rerun: Rerun): Promise<void> {
    return this.store.records.put(RERUNS, rerun.key, rerun);
  }

  withdraw({ key }: Rerun): Promise<void> {
    return this.store.records.delete(RERUNS, key);
  }

  #key(rowId: string, next: string): string {
    return `${hashJson([this.owner, rowId])}/${next}`;
  }
}
