export type { TabOwner } from "./tab.ts";
