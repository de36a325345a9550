// Runs in the page's own world. A headless browser would pass over these calls in silence.
import { PRINT_EVENT, WANTED_EVENT } from "./signal.ts";

const { apply } = Reflect;
const { CustomEvent, Event, Proxy: NativeProxy } = window;
const dispatch = performance.dispatchEvent.bind(performance);
const dispatchOnWindow = window.dispatchEvent.bind(window);

/** `after` gives the feature that the call wanted, if any. */
function observe(owner: object | undefined, name: string, after: (args: unknown[], result: unknown) => unknown): void {
  const methods = owner as Record<string, () => unknown> | undefined;
  if (!methods?.[name]) return;
  methods[name] = new NativeProxy(methods[name], {
    apply(native, self, args) {
      const result = apply(native, self, args);
      const detail = after(args, result);
      if (detail) dispatch(new CustomEvent(WANTED_EVENT, { detail }));
      return result;
    },
  });
}

for (const canvas of [HTMLCanvasElement, OffscreenCanvas])
  observe(canvas.prototype, "getContext", ([kind], context) => !context && `${kind}`.includes("webgl") && "webgl");
for (const name of ["getCurrentPosition", "watchPosition"]) observe(Geolocation.prototype, name, () => "geolocation");
observe(window.Notification, "requestPermission", () => "notifications");
observe(window.MediaDevices?.prototype, "getUserMedia", () => "media");
observe(window.MediaDevices?.prototype, "getDisplayMedia", () => "media");

// A page may close, or undo what it set up for printing, as soon as this returns, so it is copied meanwhile.
window.print = new NativeProxy(window.print, {
  apply() {
    dispatchOnWindow(new Event("beforeprint"));
    dispatch(new CustomEvent(PRINT_EVENT));
    dispatchOnWindow(new Event("afterprint"));
  },
});
