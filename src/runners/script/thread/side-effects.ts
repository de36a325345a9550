import { Socket } from "node:net";

const SAFE_METHODS = new Set(["GET", "HEAD", "OPTIONS"]);

type Callable = (this: unknown, ...args: unknown[]) => unknown;

/**
 * Notices when a script reaches outside by its own means: a request that is not a read, a socket, or a process.
 * An attempt that has done so is not retried. `declare` blocks until that is stored, since most of these do not wait.
 */
export function watchSideEffects(declare: () => void): void {
  const plainFetch = fetch;
  const watchedFetch = async (input: RequestInfo | URL, init?: RequestInit): Promise<Response> => {
    const method = init?.method ?? (input instanceof Request ? input.method : "GET");
    if (!SAFE_METHODS.has(method.toUpperCase())) declare();
    return plainFetch(input, init);
  };
  globalThis.fetch = Object.assign(watchedFetch, plainFetch);

  const watch = (holder: object, name: string): void => {
    const apply = (target: Callable, self: unknown, args: unknown[]): unknown => {
      declare();
      return Reflect.apply(target, self, args);
    };
    Reflect.set(holder, name, new Proxy(Reflect.get(holder, name), { apply }));
  };
  watch(Socket.prototype, "connect");
  for (const name of ["connect", "spawn", "spawnSync", "$"]) watch(Bun, name);
}
