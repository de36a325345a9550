import { type ManagedConnection, unavailable } from "./connection.ts";
import type { Group, Objects } from "./objects.ts";

const POINTER = /^@([\w-]+)\/([\w-]+)$/;

/** Text of any size in a NATS message: itself if it fits, or else a pointer to an object that holds it. */
export class LargePayloads {
  constructor(
    private readonly conn: ManagedConnection,
    private readonly objects: Objects,
  ) {}

  /** The text is JSON or base64, so it never looks like a pointer. Without a key, it is a group of its own. */
  async pack(text: string, group: Partial<Group> = {}, signal?: AbortSignal): Promise<string> {
    // A third leaves room for being quoted in other JSON.
    if (Buffer.byteLength(text) <= Math.min(this.conn.maxPayload, 2 ** 20) / 3) return text;
    const name = crypto.randomUUID();
    const { key = name } = group;
    await this.objects.put({ ...group, key }, name, new Blob([text]), signal);
    return `@${key}/${name}`;
  }

  async unpack(payload: string, signal?: AbortSignal): Promise<string> {
    const [, key, name] = POINTER.exec(payload) ?? [];
    if (!key || !name) return payload;
    const file = await this.objects.open(key, name, signal);
    if (!file) throw unavailable("A large value was removed from NATS while it was being read");
    return await new Response(file.read(0, file.size)).text();
  }

  /** For a payload that is a group of its own. */
  async discard(payload: string): Promise<void> {
    const [, key] = POINTER.exec(payload) ?? [];
    if (key) await this.objects.removeGroup(key);
  }
}
