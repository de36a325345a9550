import type { CDPSession, Protocol } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import { isPageGone } from "../cdp-errors.ts";
import type { PageApi, PageReply } from "../page/injected.ts";
import { DocumentGone, TargetGone, thrownText } from "./errors.ts";
import { INJECTED } from "./page-scripts.ts";
import type { PageWatchdog } from "./page-watchdog.ts";
import { TIMEOUTS } from "./timeouts.ts";

export const WORLD = "errand";

const SLOW_CALLS = new Set<keyof PageApi>([
  "snapshot",
  "visibleHtml",
  "chooseTable",
  "chooseTargetTable",
  "continueTable",
  "readTable",
  "tableFacts",
  "setNextTarget",
  "findOption",
]);

/** The isolated world of one document, and what its agent has been told. */
export interface World {
  contextId: number;
  documentId: string;
  /** The same document, as the page's own world sees it. */
  pageDocumentId: string;
  /** By the node's id: the last fact sent about it. */
  sentFacts: Map<number, string>;
  /** Child frames whose elements the agent knows. */
  frames: Set<string>;
  /** The document's count of growth when it was last searched for closed shadow roots. */
  searchedAt?: number;
}

/** One frame of a tab, through all its documents and processes. */
export class Frame {
  readonly parent?: Frame;
  readonly children = new Set<Frame>();
  /** The runs of refs that its document was given. */
  refs: [from: number, to: number][] = [];
  /** Its document has had a snapshot, and a second walk costs little. */
  small = false;
  /** It is another site's, and has left a call unanswered for long. */
  stalled = false;
  #world?: Promise<World>;

  constructor(
    readonly id: string,
    parent: Frame | undefined,
    /** The session of its process. */
    public cdp: CDPSession,
    private readonly watchdog: PageWatchdog,
  ) {
    this.parent = parent;
  }

  get onError(): (error: unknown) => undefined {
    return this.watchdog.onError;
  }

  /** It has a new document. */
  reset(cdp: CDPSession): void {
    this.cdp = cdp;
    this.refs = [];
    this.small = this.stalled = false;
    this.#world = undefined;
  }

  world(): Promise<World> {
    this.#world ??= this.#enter().catch((error) => {
      this.#world = undefined;
      throw error;
    });
    return this.#world;
  }

  /** Awaits the answer to a command about this frame's document. */
  async guard<T>(command: Promise<T>, timeoutMs?: number): Promise<T> {
    try {
      return await this.watchdog.guard(command, timeoutMs);
    } catch (error) {
      if (!isPageGone(error)) throw error;
      this.#world = undefined;
      throw new DocumentGone();
    }
  }

  /** Calls the frame's agent. */
  call<Name extends keyof PageApi>(
    name: Name,
    ...args: Parameters<PageApi[Name]>
  ): Promise<Awaited<ReturnType<PageApi[Name]>>> {
    return this.callWith(
      name,
      args.map((value) => ({ value })),
    ) as Promise<Awaited<ReturnType<PageApi[Name]>>>;
  }

  /** The same, with arguments that may be handles of the page's objects. */
  async callWith(name: keyof PageApi, args: Protocol.Runtime.CallArgument[]): Promise<unknown> {
    const timeoutMs = SLOW_CALLS.has(name) ? TIMEOUTS.scan : TIMEOUTS.response;
    const reply: PageReply = (
      await this.run("(...args) => errand.call(...args)", [{ value: name }, ...args], { timeoutMs })
    ).value;
    if (!("refusal" in reply)) return reply.value;
    throw reply.gone ? new TargetGone(reply.refusal) : new ErrandError("failed", reply.refusal);
  }

  /** Runs a function in the isolated world. */
  async run(
    functionDeclaration: string,
    args: Protocol.Runtime.CallArgument[],
    { returnByValue = true, timeoutMs }: { returnByValue?: boolean; timeoutMs?: number } = {},
  ): Promise<Protocol.Runtime.RemoteObject> {
    // The document's handle, unlike a context's number, can never mean something in another process.
    const { documentId: objectId } = await this.world();
    const call = { functionDeclaration, objectId, arguments: args, returnByValue, awaitPromise: true };
    const { result, exceptionDetails } = await this.guard(this.cdp.send("Runtime.callFunctionOn", call), timeoutMs);
    if (exceptionDetails) throw new ErrandError("failed", `The page's script threw: ${thrownText(exceptionDetails)}`);
    return result;
  }

  async #enter(): Promise<World> {
    const { cdp } = this;
    const send = <T>(command: Promise<T>): Promise<T> => this.guard(command);
    const own = this.parent
      ? undefined
      : send(cdp.send("Runtime.evaluate", { expression: "document" })).catch(this.onError);
    const { executionContextId: contextId } = await send(
      cdp.send("Page.createIsolatedWorld", { frameId: this.id, worldName: WORLD }),
    );
    const evaluate = async (expression: string): Promise<string | undefined> =>
      (await send(cdp.send("Runtime.evaluate", { expression, contextId }))).result.objectId;
    // A document that began before its tab was set up has no agent yet. The same source shares its compiled code.
    const documentId =
      (await evaluate("globalThis.errand?.call && document")) ??
      (await evaluate(INJECTED).then(() => evaluate("document")));
    if (!documentId) throw new DocumentGone();
    const resolve = async (): Promise<Protocol.Runtime.RemoteObject> => {
      const { node } = await send(cdp.send("DOM.describeNode", { objectId: documentId }));
      return (await send(cdp.send("DOM.resolveNode", { backendNodeId: node.backendNodeId }))).object;
    };
    const pageDocumentId = ((await own)?.result ?? (await resolve())).objectId as string;
    return { contextId, documentId, pageDocumentId, sentFacts: new Map(), frames: new Set() };
  }
}
