import { messageOf } from "../../core/error.ts";
import type { ContextRef } from "../../core/task.ts";
import type { Context, ContextState } from "../../tasks/context.ts";
import { contextToken } from "../nats/layout.ts";
import type { Parked } from "./claims.ts";
import type { Site } from "./site.ts";

export function hasExpired({ nats }: Site, { lastUsedAt }: Parked): boolean {
  return Date.now() - lastUsedAt >= nats.settings.a2aContextIdleSecs * 1000;
}

/** The context as it can wait in NATS for its next turn, if it is worth keeping and safe to. */
export async function packContext({ nats, term }: Site, context: Context): Promise<Parked | undefined> {
  const { seal, parcels, log } = nats;
  if (!context.used || (context.browser?.used && !seal.hasKey)) return undefined;
  try {
    const sealed = seal.close(await context.handOver(), contextToken(context));
    const { contextId, lastUsedAt } = context;
    return { contextId, lastUsedAt, state: await parcels.pack(sealed, {}, term.signal) };
  } catch (error) {
    log.warn({ reason: messageOf(error) }, "A context could not be handed over, and will start afresh");
    return undefined;
  }
}

export async function unpackContext(site: Site, ref: ContextRef, parked: Parked): Promise<void> {
  const { nats, term, worker } = site;
  if (hasExpired(site, parked)) return;
  try {
    const state = nats.seal.open<ContextState>(await nats.parcels.unpack(parked.state, term.signal), contextToken(ref));
    await worker.contexts.obtain(ref).takeOver(state);
    site.background(nats.parcels.discard(parked.state));
  } catch (error) {
    nats.log.warn({ reason: messageOf(error) }, "A context that was handed over could not be read, and starts afresh");
    const context = worker.contexts.find(ref);
    if (context) await worker.contexts.end(context);
  }
}
