import type { CDPSession, Protocol } from "puppeteer-core";

/** A run of text that is painted, and the element that paints it. */
export interface PaintedText {
  text: string;
  backendNodeId: number;
}

const ELEMENT = 1;
const PAINTED_ATTRIBUTES = new Set(["alt", "placeholder", "label"]);

/** By frame id, for the frames of one process, in reading order. It sees closed shadow roots, SVG and CSS content. */
export async function paintedText(cdp: CDPSession): Promise<Map<string, PaintedText[]>> {
  const computedStyles = ["visibility", "filter"];
  const { documents, strings } = await cdp.send("DOMSnapshot.captureSnapshot", { computedStyles });
  const stringAt = (index = -1): string => strings[index] ?? "";
  return new Map(documents.map((document) => [stringAt(document.frameId), textsOf(document, stringAt)]));
}

function textsOf(
  { nodes, layout }: Protocol.DOMSnapshot.DocumentSnapshot,
  stringAt: (index?: number) => string,
): PaintedText[] {
  const { parentIndex = [], nodeType = [], nodeName = [], nodeValue = [], attributes = [], backendNodeId = [] } = nodes;
  const values = new Map(
    [nodes.inputValue, nodes.textValue].flatMap(
      (rare) => rare?.index.map((node, at) => [node, stringAt(rare.value[at])] as const) ?? [],
    ),
  );
  const pseudo = new Set(nodes.pseudoType?.index);
  const parentOf = (node: number): number => parentIndex[node] ?? -1;
  const ownTexts = (node: number): string[] => [
    values.get(node) ?? stringAt(nodeValue[node]),
    ...(attributes[node] ?? []).flatMap((name, at, all) =>
      at % 2 === 0 && PAINTED_ATTRIBUTES.has(stringAt(name)) ? stringAt(all[at + 1]) : [],
    ),
  ];
  return layout.nodeIndex.flatMap((node, box) => {
    const [visibility, filter] = layout.styles[box]?.map(stringAt) ?? [];
    if (visibility !== "visible" || filter === "brightness(0)") return [];
    const texts = pseudo.has(node) ? [stringAt(layout.text[box])] : ownTexts(node);
    // Options have no boxes of their own. Nodes come in tree order, so a list's descendants follow it.
    if (stringAt(nodeName[node]) === "SELECT") {
      for (let inner = node + 1; parentOf(inner) >= node; inner++) texts.push(...ownTexts(inner));
    }
    const element = nodeType[node] === ELEMENT && !pseudo.has(node) ? node : parentOf(node);
    return texts.filter(Boolean).map((text) => ({ text, backendNodeId: backendNodeId[element] ?? 0 }));
  });
}
