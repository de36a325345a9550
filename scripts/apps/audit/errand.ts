// Errand from its source, which also audits the page after each browser tool, and adds the result to ./audit.jsonl.
import { appendFileSync } from "node:fs";
import scripts from "../../../src/browser/page/scripts.bundle.ts";
import type { Frame } from "../../../src/browser/tab/frame.ts";
import type { Tab } from "../../../src/browser/tab/tab.ts";
import { bundleScript } from "../../../src/thread.ts";
import { AUDIT_FILE } from "./report.ts";

const CONTROL_ROLES =
  /^(button|link|textbox|searchbox|combobox|listbox|option|checkbox|radio|switch|slider|spinbutton|tab|treeitem|menuitem\w*|DisclosureTriangle|Date|DateTime|InputTime|ColorWell)$/;
const TIMEOUT_MS = 60_000;

// This must come before the modules that read it are loaded.
scripts.injected = await bundleScript(`${import.meta.dir}/page.ts`);
const { ChromiumSession } = await import("../../../src/browser/host/session.ts");
const { shownFrames } = await import("../../../src/browser/tab/target.ts");
const { ErrandError } = await import("../../../src/core/error.ts");

const seen = new Set<string>();

async function auditFrame(frame: Frame): Promise<void> {
  const { value: shape } = await frame.run("() => errandAudit.shapeOf()", []);
  if (seen.has(shape)) return;
  seen.add(shape);
  const { cdp } = frame;
  const { contextId: executionContextId } = await frame.world();
  const { nodes } = await frame.guard(cdp.send("Accessibility.getFullAXTree", { frameId: frame.id }), TIMEOUT_MS);
  const handles = nodes
    .filter(({ ignored, role }) => !ignored && CONTROL_ROLES.test(role?.value))
    .map(({ backendDOMNodeId: backendNodeId }) =>
      cdp.send("DOM.resolveNode", { backendNodeId, executionContextId }).catch(frame.onError),
    );
  const accessible = (await Promise.all(handles)).map((handle) => ({ objectId: handle?.object.objectId }));
  const { value } = await frame.run("(...nodes) => errandAudit.audit(...nodes)", accessible, { timeoutMs: TIMEOUT_MS });
  appendFileSync(AUDIT_FILE, `${JSON.stringify(value)}\n`);
}

async function auditTab(tab: Tab): Promise<void> {
  if (tab.dialog || tab.broken || !tab.url.startsWith("http")) return;
  try {
    for (const frame of await shownFrames(tab)) await auditFrame(frame);
  } catch (error) {
    // A page may move on by itself.
    if (!(error instanceof ErrandError) || error.message.startsWith("The page's script threw")) throw error;
  }
}

const { lockTab } = ChromiumSession.prototype;
ChromiumSession.prototype.lockTab = function <T>(signal: AbortSignal, work: (tab: Tab) => Promise<T>): Promise<T> {
  return lockTab.call(this, signal, (tab) => work(tab).finally(() => auditTab(tab))) as Promise<T>;
};

await import("../../../src/main.ts");
