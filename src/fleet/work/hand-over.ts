import type { ContextRef } from "../../core/task.ts";
import { contextHash } from "../nats/layout.ts";
import type { HandedOver } from "./claims.ts";
import type { MemberDeps } from "./deps.ts";

export function hasExpired({ nats }: MemberDeps, { lastUsedAt }: HandedOver): boolean {
  return Date.now() - lastUsedAt >= nats.settings.a2aContextIdleSecs * 1000;
}

/** The context as it can wait in NATS for its next turn, if it is worth keeping and safe to. */
export async function packContext(
  { nats, term, worker }: MemberDeps,
  ref: ContextRef,
): Promise<HandedOver | undefined> {
  const { cipher, payloads, log } = nats;
  try {
    const exported = await worker.exportContext(ref, cipher.hasKey);
    if (!exported) return undefined;
    const state = await payloads.pack(cipher.encrypt(exported.state, contextHash(ref)), {}, term.signal);
    return { contextId: ref.contextId, lastUsedAt: exported.lastUsedAt, state };
  } catch (error) {
    log.warn({ err: error }, "A context could not be handed over, and will start afresh");
    return undefined;
  }
}

export async function unpackContext(deps: MemberDeps, ref: ContextRef, parked: HandedOver): Promise<void> {
  const { nats, term, worker } = deps;
  if (hasExpired(deps, parked)) return;
  try {
    const state = nats.cipher.decrypt(await nats.payloads.unpack(parked.state, term.signal), contextHash(ref));
    await worker.importContext(ref, state);
    deps.background(nats.payloads.discard(parked.state));
  } catch (error) {
    nats.log.warn({ err: error }, "A context that was handed over could not be read, and starts afresh");
    await worker.release(ref);
  }
}
