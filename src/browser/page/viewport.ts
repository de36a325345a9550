export interface Size {
  width: number;
  height: number;
}

export const VIEWPORT: Size = { width: 1280, height: 720 };
export const SCREEN: Size = { width: 1920, height: 1080 };

/** Nobody sees a tab's window, and each of its pixels costs memory and drawing. The page in it keeps its full size. */
export const SMALL_WINDOW: Size = { width: VIEWPORT.width, height: 1 };
