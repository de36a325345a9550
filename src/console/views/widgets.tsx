import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { TaskState } from "../../core/task.ts";
import { STATE_STYLES, type Tone } from "../lib/states.ts";
import { Icon, type IconName } from "./icon.tsx";

export function StateBadge({ state }: { state: TaskState }): VNode {
  const { label, tone, icon } = STATE_STYLES[state];
  return (
    <span class={`badge ${tone}`} role="status">
      <Icon name={icon} />
      {label}
    </span>
  );
}

export function StatusIcon({ tone, icon }: { tone: Tone; icon: IconName }): VNode {
  return (
    <span class={`status-icon ${tone}`}>
      <Icon name={icon} />
    </span>
  );
}

export function ErrorMessage({ text }: { text: string | undefined }): VNode | null {
  return text ? (
    <p class="error-message bad" role="alert">
      {text}
    </p>
  ) : null;
}

interface SectionProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, aside, children }: SectionProps): VNode {
  return (
    <section aria-label={title}>
      <div class="section-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Json({ value }: { value: unknown }): VNode {
  return <pre class="code">{JSON.stringify(value, null, 2)}</pre>;
}

/** A browser offers no clipboard to a page that comes from another host over plain HTTP. */
export function CopyButton({ text, label }: { text: string; label: string }): VNode | null {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return isSecureContext ? (
    <button type="button" class="quiet" onClick={copy} aria-label={label} title={label}>
      <Icon name={copied ? "check" : "copy"} />
    </button>
  ) : null;
}
