import { apply, construct, type Native, NativeProxy } from "./natives.ts";

type Clock = { now: Native };

const [dates, performances]: [Clock, Clock] = [Date, Performance.prototype];

function withAhead(clock: Clock, ms: number, run: () => void): void {
  const { now } = clock;
  const ahead = function (this: unknown): number {
    return apply(now, this, []) + ms - (ms % 1) + 1;
  };
  clock.now = ahead;
  try {
    run();
  } finally {
    if (clock.now === ahead) clock.now = now;
  }
}

/** A debounce that is run early looks at the clock, and must find that its time has come. */
export function withClockAhead(ms: number, run: () => void): void {
  const real = globalThis.Date;
  const ahead = new NativeProxy(real, {
    construct: (target, args, kind) => construct(target, args.length > 0 ? args : [dates.now()], kind),
  });
  globalThis.Date = ahead;
  try {
    withAhead(dates, ms, () => withAhead(performances, ms, run));
  } finally {
    if (globalThis.Date === ahead) globalThis.Date = real;
  }
}
