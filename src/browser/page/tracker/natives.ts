// Taken before any script of the page runs. The tracker uses nothing else, since a page may overwrite any built-in.

// biome-ignore lint/suspicious/noExplicitAny: stands for every native signature
export type Native = (...args: any[]) => any;

export const { apply, construct } = Reflect;
export const { stringify } = JSON;
export const { max } = Math;
export const { setTimeout, clearTimeout, requestAnimationFrame, Proxy: NativeProxy } = globalThis;
const { CustomEvent, performance } = globalThis;

function uncurry(method: Native | undefined): Native {
  return (self, ...args) => apply(method as Native, self, args);
}

function getter(owner: object, name: string): Native {
  return uncurry(Object.getOwnPropertyDescriptor(owner, name)?.get);
}

export const promiseThen = uncurry(Promise.prototype.then);
export const listen = uncurry(EventTarget.prototype.addEventListener);
export const slice = uncurry(String.prototype.slice);
export const sliceList = uncurry(Array.prototype.slice);
export const exec = uncurry(RegExp.prototype.exec);
export const matches = (pattern: RegExp, text: string): boolean => exec(pattern, text) !== null;
export const headersOf = getter(Response.prototype, "headers");
export const header = uncurry(Headers.prototype.get);
export const clone = uncurry(Response.prototype.clone);
export const readBody = uncurry(Response.prototype.arrayBuffer);
export const now = performance.now.bind(performance);

const dispatch = uncurry(EventTarget.prototype.dispatchEvent);
const post = uncurry(MessagePort.prototype.postMessage);

export function dictionary<T>(): Record<string, T | undefined> {
  return { __proto__: null } as unknown as Record<string, T>;
}

export function subscribe(type: string, listener: (event: CustomEvent) => void): void {
  listen(performance, type, listener);
}

export function publish(type: string, detail?: string): void {
  dispatch(performance, new CustomEvent(type, { detail }));
}

const { port1, port2 } = new MessageChannel();
const queue = dictionary<() => void>();
let queued = 0;
let ran = 0;
port1.onmessage = (): void => {
  const run = queue[ran];
  delete queue[ran++];
  run?.();
};

/** Runs once the current task and its promise callbacks are over. */
export function nextTask(run: () => void): void {
  queue[queued++] = run;
  post(port2, 0);
}
