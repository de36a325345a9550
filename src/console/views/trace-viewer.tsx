import type { VNode } from "preact";
import type { Screenshot } from "../../core/trace.ts";
import type { Trace } from "../../core/trace-of.ts";
import { request } from "../lib/api.ts";
import { Icon } from "./icon.tsx";
import { ImagePreview } from "./image-preview.tsx";

export interface TracePage {
  /** Of its step's event. The last page has none. */
  seq?: number;
  label: string;
  summary?: string;
  url?: string;
  text?: string;
  screenshot?: Screenshot;
}

export function tracePages({ steps, lastPage }: Trace): TracePage[] {
  const pages = steps.map((step, index) => ({ ...step, label: `Step ${index + 1}: ${step.tool}` }));
  return [...pages.filter(({ screenshot }) => screenshot), ...(lastPage ? [{ ...lastPage, label: "Last page" }] : [])];
}

async function screenshotUrl(taskId: string, { name }: Screenshot): Promise<string> {
  const response = await request(`tasks/${encodeURIComponent(taskId)}/trace/${encodeURIComponent(name)}`);
  return URL.createObjectURL(new Blob([await response.blob()], { type: "image/jpeg" }));
}

interface TraceViewerProps {
  taskId: string;
  pages: TracePage[];
  /** With none that has a screenshot, the last page shows. */
  selectedSeq?: number;
  onSelect(seq: number | undefined): void;
}

/** What the site showed: the last page, and each step's screenshot if they were kept. */
export function TraceViewer({ taskId, pages, selectedSeq, onSelect }: TraceViewerProps): VNode {
  const found = pages.findIndex(({ seq }) => seq === selectedSeq);
  const index = found < 0 ? pages.length - 1 : found;
  const { label, summary, url, text, screenshot } = pages[index] as TracePage;
  // The buttons are never disabled, which would drop the focus at either end.
  const show = (wanted: number): void => void (pages[wanted] && onSelect(pages[wanted].seq));
  return (
    <section class="trace card" aria-label="Trace">
      <div class="row toolbar">
        <h2 aria-live="polite">{label}</h2>
        <span class="grow clip muted" title={url}>
          {url}
        </span>
      </div>
      {screenshot && (
        <div class="screen">
          <ImagePreview name={label} version={screenshot.name} load={() => screenshotUrl(taskId, screenshot)} />
        </div>
      )}
      {pages.length > 1 && (
        <div class="row toolbar">
          <button
            type="button"
            aria-label="Previous screenshot"
            aria-disabled={index === 0}
            onClick={() => show(index - 1)}
          >
            <Icon name="back" />
          </button>
          <input
            type="range"
            aria-label="Screenshot"
            aria-valuetext={label}
            max={pages.length - 1}
            value={index}
            onInput={(event) => show(event.currentTarget.valueAsNumber)}
          />
          <button
            type="button"
            aria-label="Next screenshot"
            aria-disabled={index === pages.length - 1}
            onClick={() => show(index + 1)}
          >
            <Icon name="forward" />
          </button>
        </div>
      )}
      {summary && <p class="toolbar muted">{summary}</p>}
      {text && (
        <details open>
          <summary class="toolbar">
            <span class="label">Page text</span>
          </summary>
          <pre class="code">{text}</pre>
        </details>
      )}
    </section>
  );
}
