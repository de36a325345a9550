import type { PageEvent } from "../../../core/page.ts";
import type { Secrets } from "../../../core/secrets.ts";
import type { TargetRow } from "../../../core/targets.ts";
import type { TargetSlot } from "../../page/actions/targets.ts";
import type { Frame } from "../frame.ts";
import type { Input } from "../input.ts";
import type { Tab } from "../tab.ts";

/** One tool call's work in a tab. */
export interface Action {
  readonly tab: Tab;
  readonly input: Input;
  readonly signal: AbortSignal;
  readonly secrets: Secrets;
  /** For each argument that named an element, a target that needs no ref. */
  readonly targets?: Record<string, string>;
  readonly rows?: Record<string, TargetRow>;
  /** Throws if the target, or with none whatever has the focus, is on a site that may not be given input. */
  checkInput?(target?: { frame: Frame; slot: TargetSlot }): Promise<void> | undefined;
  /** Called once the target is found. */
  beforeInput?(): void;
  /** What happened. Set before the input is sent, since a dialog or a closing tab may cut the rest short. */
  summary?: string;
  /** What the action itself found, such as a value that the page changed. */
  readonly events: PageEvent[];
  /** Runs once the page has settled, and throws if the action did not take. */
  verify?(): Promise<void>;
  /** The caller wants the part of a long page that is now at the viewport. */
  scrolled?: boolean;
}
