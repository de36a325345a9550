import type { Logger } from "../../core/log.ts";
import type { PageEvent } from "../../core/page.ts";
import type { NetworkPolicy } from "../../core/policy.ts";
import type { Egress } from "../../net/egress.ts";
import type { Settings } from "../../settings.ts";
import type { Connection } from "./launch.ts";
import type { Tuning } from "./tuning.ts";

export interface HostDeps {
  settings: Settings;
  egress: Egress;
  /** Holds for a context that a person drives before any turn has set another. */
  policy: NetworkPolicy;
  log: Logger;
  tuning: Tuning;
}

/** What the parts of one browser context share. */
export interface ContextScope {
  connection: Connection;
  browserContextId: string;
  onError(error: unknown): undefined;
  /** Gives a way to take it back. */
  notice(notice: PageEvent | string): () => boolean;
}
