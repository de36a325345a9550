import { messageOf } from "../../core/error.ts";
import type { ContextRef } from "../../core/task.ts";
import type { Context, ContextState } from "../../tasks/context.ts";
import { contextHash } from "../nats/layout.ts";
import type { HandedOver } from "./claims.ts";
import type { MemberDeps } from "./deps.ts";

export function hasExpired({ nats }: MemberDeps, { lastUsedAt }: HandedOver): boolean {
  return Date.now() - lastUsedAt >= nats.settings.a2aContextIdleSecs * 1000;
}

/** The context as it can wait in NATS for its next turn, if it is worth keeping and safe to. */
export async function packContext({ nats, term }: MemberDeps, context: Context): Promise<HandedOver | undefined> {
  const { cipher, payloads, log } = nats;
  if (!context.used || (context.browser?.used && !cipher.hasKey)) return undefined;
  try {
    const encrypted = cipher.encrypt(await context.handOver(), contextHash(context));
    const { contextId, lastUsedAt } = context;
    return { contextId, lastUsedAt, state: await payloads.pack(encrypted, {}, term.signal) };
  } catch (error) {
    log.warn({ reason: messageOf(error) }, "A context could not be handed over, and will start afresh");
    return undefined;
  }
}

export async function unpackContext(deps: MemberDeps, ref: ContextRef, parked: HandedOver): Promise<void> {
  const { nats, term, worker } = deps;
  if (hasExpired(deps, parked)) return;
  try {
    const state = nats.cipher.decrypt<ContextState>(
      await nats.payloads.unpack(parked.state, term.signal),
      contextHash(ref),
    );
    await worker.contexts.obtain(ref).takeOver(state);
    deps.background(nats.payloads.discard(parked.state));
  } catch (error) {
    nats.log.warn({ reason: messageOf(error) }, "A context that was handed over could not be read, and starts afresh");
    const context = worker.contexts.find(ref);
    if (context) await worker.contexts.end(context);
  }
}
