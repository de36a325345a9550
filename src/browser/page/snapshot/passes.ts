// Every guess that a snapshot makes where the markup is silent. `scripts/apps/run --audit` switches each off in turn, and
// counts the pages that change. One that changes no real page should be deleted.
import { addCaptions } from "./captions.ts";
import { markCard } from "./cards.ts";
import { toggleRole } from "./custom-widgets.ts";
import { editorAt } from "./editors.ts";
import { hasVisibleProxy, inferRole, isOnlyContainer, isSliderHandle, listensForItems } from "./inferred-roles.ts";
import { addDrawnValues, labelNeighbours, labelWidgets } from "./labels.ts";
import { modalRoots } from "./modal.ts";
import { collectStyleHints } from "./style-rules.ts";
import { markIcons, markRows } from "./variants.ts";

/** Called while the page is walked. If a pass returns nothing, the element is treated as its markup says. */
export const WALK_PASSES = {
  modals: modalRoots,
  styleRules: collectStyleHints,
  hiddenFields: hasVisibleProxy,
  editors: editorAt,
  sliderHandles: isSliderHandle,
  delegatedLists: listensForItems,
  inferredRoles: inferRole,
  wrappers: isOnlyContainer,
  drawnToggles: toggleRole,
  cards: markCard,
};

/** Run on the finished walk, in this order. They name controls. */
export const NAMING_PASSES = {
  drawnValues: addDrawnValues,
  widgetLabels: labelWidgets,
  captions: addCaptions,
  looseLabels: labelNeighbours,
};

/** Run once each control has its state. They add the details that tell similar controls or rows apart. */
export const VARIANT_PASSES = { iconVariants: markIcons, rowVariants: markRows };
