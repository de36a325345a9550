// Chromium has one clipboard for all its contexts, so what a page copies goes to the tab instead.
import { CHANNEL } from "./channel.ts";
import { apply, NativeProxy, publish } from "./natives.ts";

/** As in any browser, only a page that was just acted on may copy. */
function mayCopy(): boolean {
  return navigator.userActivation.isActive;
}

async function writeText(text: unknown): Promise<void> {
  publish(CHANNEL.copy, `${text}`);
}

async function write(items: ClipboardItem[]): Promise<void> {
  const item = items.find(({ types }) => types.includes("text/plain"));
  if (item) await writeText(await (await item.getType("text/plain")).text());
}

for (const [name, replacement] of Object.entries({ writeText, write })) {
  // A page that is not served securely has no such API.
  const methods = window.Clipboard?.prototype as unknown as Record<string, () => unknown> | undefined;
  if (!methods?.[name]) continue;
  methods[name] = new NativeProxy(methods[name], {
    apply: (native, self, args) => apply(mayCopy() ? replacement : native, self, args),
  });
}

Document.prototype.execCommand = new NativeProxy(Document.prototype.execCommand, {
  apply(native, self, args) {
    const command = `${args[0]}`.toLowerCase();
    if ((command !== "copy" && command !== "cut") || !mayCopy()) return apply(native, self, args);
    publish(CHANNEL.copy);
    if (command === "cut") apply(native, self, ["delete"]);
    return true;
  },
});
