import type { VNode } from "preact";

const PATHS = {
  check: "m3.5 8.5 3 3 6-7",
  cross: "m4.5 4.5 7 7m0-7-7 7",
  plus: "M8 3v10M3 8h10",
  minus: "M4 8h8",
  dot: "M8 7a1 1 0 1 0 0 2 1 1 0 0 0 0-2",
  clock: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M8 5v3l2 1.5",
  spinner: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  question: "M5.5 6a2.5 2.5 0 1 1 3.6 2.2C8.4 8.6 8 9 8 9.8M8 12.5v.01",
  reply: "M6.5 4 3 7.5 6.5 11M3 7.5h6.5A3.5 3.5 0 0 1 13 11v1",
  spark: "M8 2c.5 3.5 2.5 5.5 6 6-3.5.5-5.5 2.5-6 6-.5-3.5-2.5-5.5-6-6 3.5-.5 5.5-2.5 6-6",
  file: "M9 2H4v12h8.5V5.5zM9 2v3.5h3.5",
  screen: "M2 3h12v8.5H2zM6 14h4",
  pointer: "m3.5 2.5 9.5 4.5-4.2 1.5L7.3 13z",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  theme: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a4.95 4.95 0 0 0 7 7",
  forward: "M6.5 3.5 11 8l-4.5 4.5",
  repeat: "M13 8a5 5 0 1 1-1.6-3.7M12 1.8v3H9",
  back: "M9.5 3.5 5 8l4.5 4.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
