import type { Protocol } from "puppeteer-core";
import type { NodeInfo } from "../page/api.ts";
import type { Frame, World } from "./frame.ts";

const INTERACTION_EVENTS =
  /^(click|dblclick|contextmenu|(mouse|pointer)(down|up|enter|over)|drop|key(down|press|up)|input|change|wheel|gotpointercapture)$/;
/** A call takes only so many arguments. */
const BATCH = 5000;
const GROUP = "discovered";

type Facts = Map<number, NodeInfo>;

async function listenersIn(frame: Frame): Promise<Protocol.DOMDebugger.EventListener[]> {
  const { pageDocumentId } = await frame.world();
  // Asked through the isolated world's handle, Chromium mixes up the two worlds' wrappers, and later crashes.
  const { listeners } = await frame.cdp.send("DOMDebugger.getEventListeners", {
    objectId: pageDocumentId,
    depth: -1,
    pierce: true,
  });
  return listeners;
}

async function findListeners(frame: Frame, facts: Facts): Promise<void> {
  // Those of same-process child frames are reported too. Resolved here, their nodes would get this frame's prototypes.
  const inner = [...frame.children]
    .filter(({ cdp }) => cdp === frame.cdp)
    .map((child) => listenersIn(child).catch((error) => frame.onError(error) ?? []));
  const [listeners, ...theirs] = await Promise.all([listenersIn(frame), ...inner]);
  const foreign = new Set(theirs.flat().map(({ backendNodeId }) => backendNodeId));
  const byNode = Map.groupBy(
    listeners.filter(({ type }) => INTERACTION_EVENTS.test(type)),
    ({ backendNodeId }) => backendNodeId,
  );
  for (const [node, found] of byNode) {
    if (node && !facts.has(node) && !foreign.has(node))
      facts.set(node, { listeners: [...new Set(found.map(({ type }) => type))] });
  }
}

/** Serialising a page is many times quicker than describing its nodes, so that is how closed roots are noticed. */
async function findClosedRoots(frame: Frame, { documentId: objectId }: World, facts: Facts): Promise<void> {
  const { outerHTML } = await frame.cdp.send("DOM.getOuterHTML", { objectId, includeShadowDOM: true });
  if (!outerHTML.includes('<template shadowrootmode="closed"')) return;
  // A chain that is too deep for one reply is described in parts.
  const describe = async (from: Protocol.DOM.DescribeNodeRequest): Promise<void> => {
    const deeper: Promise<void>[] = [];
    const visit = ({
      backendNodeId,
      shadowRootType,
      shadowRoots = [],
      children,
      childNodeCount,
    }: Protocol.DOM.Node): void => {
      if (shadowRootType === "user-agent") return;
      if (shadowRootType === "closed") facts.set(backendNodeId, "closed-root");
      if (childNodeCount && !children) deeper.push(describe({ backendNodeId }));
      else for (const inner of [...shadowRoots, ...(children ?? [])]) visit(inner);
    };
    visit((await frame.cdp.send("DOM.describeNode", { ...from, depth: 40, pierce: true })).node);
    await Promise.all(deeper);
  };
  await describe({ objectId });
}

/** Lets a large page that has not changed keep its scan. */
async function checkStyles(frame: Frame, growth: Promise<{ large: boolean }>): Promise<void> {
  if (!(await growth).large) return;
  const [, { metrics }] = await Promise.all([
    frame.cdp.send("Performance.enable"),
    frame.cdp.send("Performance.getMetrics"),
  ]);
  const passes = metrics.filter(({ name }) => name === "RecalcStyleCount" || name === "LayoutCount");
  await frame.call(
    "setRestyleCount",
    passes.reduce((sum, { value }) => sum + value, 0),
  );
}

/** Spares the next read of a large page its walk, if nothing has changed since the last. */
export async function checkForChanges(frame: Frame): Promise<void> {
  if (!frame.small) await frame.guard(checkStyles(frame, frame.call("growth")));
}

async function findFrameElements(frame: Frame, world: World, facts: Facts): Promise<void> {
  const unknown = [...frame.children].filter(({ id }) => !world.frames.has(id));
  await Promise.all(
    unknown.map(async ({ id: frameId }) => {
      const owner = await frame.cdp.send("DOM.getFrameOwner", { frameId }).catch(frame.onError);
      if (!owner) return;
      world.frames.add(frameId);
      facts.set(owner.backendNodeId, { frameId });
    }),
  );
}

/** Tells a frame's agent what no script can see: listeners, closed shadow roots, and which element holds which frame. True if any was new. */
export async function discover(frame: Frame, { listeners = true } = {}): Promise<boolean> {
  const world = await frame.world();
  const facts: Facts = new Map();
  // The search costs as much as the page is long, so a page that has not grown is spared it.
  const growth = frame.small ? undefined : frame.call("growth");
  const search = async (): Promise<void> => {
    if (!growth || world.searchedAt === undefined || world.searchedAt !== (await growth).insertions)
      await findClosedRoots(frame, world, facts);
  };
  await frame.guard(
    Promise.all([
      growth && checkStyles(frame, growth),
      search(),
      listeners && findListeners(frame, facts),
      findFrameElements(frame, world, facts),
    ]),
  );
  const added = [...facts].filter(([node, fact]) => world.sentFacts.get(node) !== JSON.stringify(fact));
  for (let start = 0; start < added.length; start += BATCH) {
    const batch = added.slice(start, start + BATCH);
    const resolving = batch.map(([backendNodeId]) =>
      frame.cdp
        .send("DOM.resolveNode", { backendNodeId, executionContextId: world.contextId, objectGroup: GROUP })
        .catch(frame.onError),
    );
    const nodes = (await frame.guard(Promise.all(resolving))).map((node) => ({ objectId: node?.object.objectId }));
    await frame.callWith("setNodeInfo", [{ value: batch.map(([, fact]) => fact) }, ...nodes]);
    for (const [node, fact] of batch) world.sentFacts.set(node, JSON.stringify(fact));
  }
  world.searchedAt = (await growth)?.insertions;
  if (added.length > 0) frame.cdp.send("Runtime.releaseObjectGroup", { objectGroup: GROUP }).catch(frame.onError);
  return added.length > 0;
}
