import { apply, type Native, NativeProxy, promiseThen } from "./natives.ts";
import { resume, type Work } from "./pending-work.ts";

export type Apply = (native: Native, self: unknown, args: unknown[]) => unknown;

/** `call` runs the native function, by way of `through` if that is given. */
// biome-ignore lint/suspicious/noExplicitAny: the receiver and arguments are the page's
type Wrapper = (call: (through?: Apply) => any, args: any[], self: any) => unknown;

/** Each wrapper is a Proxy of the native function, and changes nothing about what it does. */
export function hook(owner: object | undefined, name: string | symbol, wrapper: Wrapper): void {
  const methods = owner as Record<string | symbol, Native> | undefined;
  if (!methods?.[name]) return;
  methods[name] = new NativeProxy(methods[name], {
    apply: (native, self, args) => wrapper((through = apply) => through(native, self, args), args, self),
  });
}

/** Each time that the property is read, its value goes through `change`. */
export function hookGetter(owner: object, name: string, change: Native): void {
  const property = Object.getOwnPropertyDescriptor(owner, name) as PropertyDescriptor;
  hook(property, "get", (call) => change(call()));
  Object.defineProperty(owner, name, property);
}

/** Wraps a promise so that its callbacks count as part of `work`. `ended` gets its value, unless it was rejected. */
export function follow<T>(
  promise: Promise<T>,
  work: Work,
  ended: (value?: T) => void = () => resume(work),
): Promise<T> {
  const onValue = (value: T): T => {
    ended(value);
    return value;
  };
  return promiseThen(promise, onValue, (error: unknown) => {
    ended();
    throw error;
  });
}
