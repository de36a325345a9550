import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../core/error.ts";
import { ApiError, readStream } from "./api.ts";

const RECONNECT_MS = 1000;

/** The value of `read`, again each time that the event fires. */
export function useOnEvent<T>(target: EventTarget, event: string, read: () => T): T {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = (): void => setValue(read());
    update();
    target.addEventListener(event, update);
    return () => target.removeEventListener(event, update);
  }, [target, event, read]);
  return value;
}

const isVisible = (): boolean => !document.hidden;

export function useVisible(): boolean {
  return useOnEvent(document, "visibilitychange", isVisible);
}

/** The time, kept fresh while `everyMs` is given. */
export function useNow(everyMs: number | undefined): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = everyMs && setInterval(() => setTick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** The value, once it has stayed the same for `ms`. */
export function useDebounced<T>(value: T, ms: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

export interface Action<Args extends unknown[]> {
  run(...args: Args): Promise<void>;
  busy: boolean;
  error?: string;
}

/** Work that a button starts, with its failure as text to show. */
export function useAction<Args extends unknown[]>(work: (...args: Args) => Promise<unknown>): Action<Args> {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  async function run(...args: Args): Promise<void> {
    setState({ busy: true });
    const error = await work(...args).then(() => undefined, messageOf);
    setState({ busy: false, error });
  }
  return { ...state, run };
}

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/** What `load` gives, loaded again when `version` changes. */
export function useLoaded<T>(load: () => Promise<T>, version?: unknown): Loaded<T> {
  const [state, setState] = useState<Loaded<T>>({});
  // biome-ignore lint/correctness/useExhaustiveDependencies: `version` stands for all that `load` depends on
  useEffect(() => {
    let current = true;
    load().then(
      (value) => current && setState({ value }),
      (error) => current && setState(({ value }) => ({ value, error: messageOf(error) })),
    );
    return () => {
      current = false;
    };
  }, [version]);
  return state;
}

interface StreamOptions<T> {
  onItem(item: T): void;
  onLost?(): void;
  /** While false the stream is closed. A browser allows one server only six connections, over all of its tabs. */
  active: boolean;
  /** Whether a stream that has ended has said everything. Otherwise it is opened again. */
  isComplete?(): boolean;
}

/** Follows a stream, opening it again after a lost connection. Gives what is wrong with it now, if anything. */
export function useStream<T>(name: string, body: object, options: StreamOptions<T>): string | undefined {
  const [streamError, setStreamError] = useState<string>();
  const latest = useRef(options);
  latest.current = options;
  // As text, so that an equal body keeps the stream open.
  const json = JSON.stringify(body);
  useEffect(() => {
    if (!options.active) return;
    const stop = new AbortController();
    async function follow(): Promise<void> {
      while (!stop.signal.aborted && !latest.current.isComplete?.()) {
        try {
          await readStream<T>(name, JSON.parse(json), stop.signal, (item) => {
            setStreamError(undefined);
            latest.current.onItem(item);
          });
        } catch (error) {
          if (stop.signal.aborted) return;
          latest.current.onLost?.();
          setStreamError(error instanceof ApiError ? error.message : "The connection to the server was lost.");
          if (error instanceof ApiError && [400, 401, 403, 404].includes(error.status)) return;
        }
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
      }
    }
    follow();
    return () => stop.abort();
  }, [name, json, options.active]);
  return streamError;
}
