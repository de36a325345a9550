import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ScreenFrame } from "../../core/browser.ts";
import { keyCommand, type Send } from "../lib/screen-input.ts";

const PIXELS_PER_LINE = 40;

type Point = { x: number; y: number };

interface InputLayerProps {
  frame: ScreenFrame;
  send: Send;
  /** A finger holds the mouse button down, where otherwise it scrolls. */
  drags: boolean;
}

/** Lies over the picture. It is a text field, so that pasting, dead keys and input methods work as anywhere else. */
export function InputLayer({ frame, send, drags }: InputLayerProps): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const finger = useRef<{ start: Point; last: Point }>(undefined);
  // Also when a list that lay over the page has gone, and has taken the focus with it.
  const covered = frame.options !== undefined;
  useLayoutEffect(() => void (covered || field.current?.focus({ preventScroll: true })), [covered]);

  function pointOf(event: MouseEvent): Point {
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

  function onPointerDown(event: PointerEvent): void {
    field.current?.setPointerCapture(event.pointerId);
    const isFinger = event.pointerType === "touch" && event.isPrimary;
    finger.current = isFinger ? { start: pointOf(event), last: { x: event.clientX, y: event.clientY } } : undefined;
    if (!isFinger || !drags) return;
    // Or a tap would come again, as mouse events.
    event.preventDefault();
    send({ type: "mouse", action: "move", ...pointOf(event) });
    onButton("down", event);
  }

  /** A swipe moves a zoomed picture, and at its edge scrolls the page. A tap needs nothing here: it also comes as mouse events. */
  function onPointerMove(event: PointerEvent): void {
    const viewport = field.current?.closest(".viewport");
    if (!finger.current || !viewport || !event.isPrimary) return;
    if (drags) return void send({ type: "mouse", action: "move", ...pointOf(event) });
    const { start, last } = finger.current;
    finger.current.last = { x: event.clientX, y: event.clientY };
    const [x, y] = [last.x - event.clientX, last.y - event.clientY];
    const { scrollLeft, scrollTop, scrollWidth } = viewport;
    viewport.scrollBy(x, y);
    if (viewport.scrollLeft !== scrollLeft || viewport.scrollTop !== scrollTop) return;
    const scale = frame.width / scrollWidth;
    send({ type: "wheel", ...start, deltaX: x * scale, deltaY: y * scale });
  }

  function onPointerUp(event: PointerEvent): void {
    if (finger.current && drags) onButton("up", event);
    finger.current = undefined;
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
      onPointerDown={onPointerDown}
      onPointerMove={onPointerMove}
      onPointerUp={onPointerUp}
      onPointerCancel={onPointerUp}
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
