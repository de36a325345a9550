/** What a colour says to a person. */
export type Tone = "red" | "amber" | "green";

const tones = new Map<string, Tone | undefined>();

/** Styles give most colours as `rgb()`. A canvas converts the other notations. */
function channelsOf(color: string): number[] {
  if (color.startsWith("rgb"))
    return (color.match(/[\d.]+/g) ?? []).map((part, at) => Number(part) * (at < 3 ? 1 : 255));
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!context) return [];
  context.fillStyle = color;
  context.fillRect(0, 0, 1, 1);
  return [...context.getImageData(0, 0, 1, 1).data];
}

function classify(color: string): Tone | undefined {
  const [red = 0, green = 0, blue = 0, alpha = 255] = channelsOf(color);
  const [min, max] = [Math.min(red, green, blue), Math.max(red, green, blue)];
  const chroma = max - min;
  const saturation = chroma / (255 - Math.abs(max + min - 255));
  if (alpha < 10 || chroma < 9 || saturation < 0.25) return undefined;
  const hue = ((Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI + 360) % 360;
  if (hue >= 335 || hue < 17) return "red";
  return hue < 62 ? "amber" : hue >= 75 && hue < 170 ? "green" : undefined;
}

export function toneOf(color: string): Tone | undefined {
  if (!tones.has(color)) tones.set(color, classify(color));
  return tones.get(color);
}

/** The tone of a box's background or border. */
export function boxTone(style: CSSStyleDeclaration): Tone | undefined {
  const border = (side: "Left" | "Top" | "Bottom"): Tone | undefined =>
    style[`border${side}Width`] === "0px" ? undefined : toneOf(style[`border${side}Color`]);
  return toneOf(style.backgroundColor) ?? border("Left") ?? border("Top") ?? border("Bottom");
}
