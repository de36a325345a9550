import { type Link, unavailable } from "./link.ts";
import type { Group, Objects } from "./objects.ts";

const POINTER = /^@([\w-]+)\/([\w-]+)$/;

/** Text of any size in a NATS message: itself if it fits, or else a pointer to an object that holds it. */
export class Parcels {
  constructor(
    private readonly link: Link,
    private readonly objects: Objects,
  ) {}

  /** The text is JSON or base64, so it never looks like a pointer. Without a key, it is a group of its own. */
  async pack(text: string, group: Partial<Group> = {}, signal?: AbortSignal): Promise<string> {
    // A third leaves room for being quoted in other JSON.
    if (Buffer.byteLength(text) <= Math.min(this.link.maxPayload, 2 ** 20) / 3) return text;
    const name = crypto.randomUUID();
    const { key = name } = group;
    await this.objects.put({ ...group, key }, name, new Blob([text]), signal);
    return `@${key}/${name}`;
  }

  async unpack(parcel: string, signal?: AbortSignal): Promise<string> {
    const [, key, name] = POINTER.exec(parcel) ?? [];
    if (!key || !name) return parcel;
    const file = await this.objects.open(key, name, signal);
    if (!file) throw unavailable("A large value was removed from NATS while it was being read");
    return await new Response(file.read(0, file.size)).text();
  }

  /** For a parcel that is a group of its own. */
  async discard(parcel: string): Promise<void> {
    const [, key] = POINTER.exec(parcel) ?? [];
    if (key) await this.objects.removeGroup(key);
  }
}
