import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useLoaded } from "../lib/hooks.ts";
import { ErrorMessage } from "./widgets.tsx";

interface ImagePreviewProps {
  name: string;
  /** Gives an object URL. It is called again when `version` changes, and the old image stays until then. */
  load(): Promise<string>;
  version?: string;
}

export function ImagePreview({ name, load, version }: ImagePreviewProps): VNode {
  const { value: url, error } = useLoaded(load, version);
  const enlarged = useRef<HTMLDialogElement>(null);
  useEffect(() => (url ? () => URL.revokeObjectURL(url) : undefined), [url]);
  if (!url || error) return <ErrorMessage text={error} />;
  return (
    <>
      <button type="button" class="image" title="Enlarge" onClick={() => enlarged.current?.showModal()}>
        <img src={url} alt={name} />
      </button>
      <dialog ref={enlarged} aria-label={name}>
        <button type="button" class="image" aria-label="Close" onClick={() => enlarged.current?.close()}>
          <img src={url} alt="" />
        </button>
      </dialog>
    </>
  );
}
