// Reports calls for features that a headless browser lacks, which would otherwise fail silently.
import { CHANNEL } from "./channel.ts";
import { hook } from "./hook.ts";
import { publish } from "./natives.ts";

const { Event } = window;
const dispatch = window.dispatchEvent.bind(window);

/** `featureOf` gives the feature that the call wanted, if any. */
function observe(
  owner: object | undefined,
  name: string,
  featureOf: (args: unknown[], result: unknown) => string | false,
): void {
  hook(owner, name, (call, args) => {
    const result = call();
    const feature = featureOf(args, result);
    if (feature) publish(CHANNEL.wanted, feature);
    return result;
  });
}

for (const canvas of [HTMLCanvasElement, OffscreenCanvas])
  observe(canvas.prototype, "getContext", ([kind], context) => !context && `${kind}`.includes("webgl") && "webgl");
for (const name of ["getCurrentPosition", "watchPosition"]) observe(Geolocation.prototype, name, () => "geolocation");
observe(window.Notification, "requestPermission", () => "notifications");
observe(window.MediaDevices?.prototype, "getUserMedia", () => "media");
observe(window.MediaDevices?.prototype, "getDisplayMedia", () => "media");

// A page may close, or undo what it set up for printing, as soon as this returns, so it is copied meanwhile.
hook(window, "print", () => {
  dispatch(new Event("beforeprint"));
  publish(CHANNEL.print);
  dispatch(new Event("afterprint"));
});
