import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ScreenCommand, ScreenFrame } from "../../core/browser.ts";
import { keyCommand } from "../lib/screen-input.ts";

const PIXELS_PER_LINE = 40;

interface InputLayerProps {
  frame: ScreenFrame;
  send(command: ScreenCommand): void;
}

/** Lies over the picture. It is a text field, so that pasting, dead keys and input methods work as anywhere else. */
export function InputLayer({ frame, send }: InputLayerProps): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current?.focus({ preventScroll: true }), []);

  function pointOf(event: MouseEvent): { x: number; y: number } {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    return {
      x: Math.round(((event.clientX - box.left) / box.width) * frame.width),
      y: Math.round(((event.clientY - box.top) / box.height) * frame.height),
    };
  }

  function onButton(action: "down" | "up", event: MouseEvent): void {
    const button = event.button === 2 ? "right" : "left";
    send({ type: "mouse", action, ...pointOf(event), button, clicks: Math.min(Math.max(event.detail, 1), 3) });
  }

  function onWheel(event: WheelEvent): void {
    event.preventDefault();
    const scale = event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
    send({ type: "wheel", ...pointOf(event), deltaX: event.deltaX * scale, deltaY: event.deltaY * scale });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const command = keyCommand(event);
    if (!command) return;
    event.preventDefault();
    send(command);
    // Tab belongs to the page, so there has to be another way out.
    if (event.key === "Escape") field.current?.blur();
  }

  function sendTyped(event: InputEvent | CompositionEvent): void {
    if (!field.current?.value || (event instanceof InputEvent && event.isComposing)) return;
    send({ type: "text", text: field.current.value });
    field.current.value = "";
  }

  return (
    <textarea
      ref={field}
      class="input-layer"
      aria-label="The page: clicks and keys go to the browser. Escape leaves."
      autocapitalize="off"
      autocomplete="off"
      spellcheck={false}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onMouseDown={(event) => onButton("down", event)}
      onMouseUp={(event) => onButton("up", event)}
      onMouseMove={(event) => send({ type: "mouse", action: "move", ...pointOf(event) })}
      onContextMenu={(event) => event.preventDefault()}
      onWheel={onWheel}
      onKeyDown={onKeyDown}
      onInput={sendTyped}
      onCompositionEnd={sendTyped}
    />
  );
}
