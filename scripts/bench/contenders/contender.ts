/** A page in an isolated context of its own. Each method gives what a model would be shown. */
export interface Visit {
  firstView: string;
  /** Fills fields of the last view by their labels, and clicks a button or link. Errand is not told `awaited`, the text to wait for. */
  submit(fields: Record<string, string>, button: string, awaited: string): Promise<string>;
  wholePage(): Promise<string>;
  close(): Promise<void>;
}

export interface Driver {
  /** `awaited` is for a page that fills itself after it has loaded. */
  open(url: string, awaited?: string): Promise<Visit>;
}

export interface Contender {
  name: string;
  /** Starts its processes, which last as long as the stack. */
  start(stack: AsyncDisposableStack): Promise<Driver>;
}

const sandboxed = process.getuid?.() !== 0 && !process.env.ERRAND_BROWSER_NO_SANDBOX;

/** Every peer's Chromium gets these, as Errand's does: nothing outside is reached, and no GPU is emulated. */
export const PEER_SWITCHES = [
  "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1 , EXCLUDE localhost",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-software-rasterizer",
  ...(sandboxed ? [] : ["--no-sandbox"]),
];

/** The ref on the line of a view that shows the field, else the button or link, with this name. */
export function refOf(view: string, name: string, ref: RegExp): string {
  const line = ["textbox|button", "link"]
    .map((roles) => new RegExp(`(\\[e\\d+\\] |uid=\\w+ )?(${roles}) " ?${name} ?".*`, "i").exec(view)?.[0])
    .find(Boolean);
  const found = ref.exec(line ?? "")?.[1];
  if (!found) throw new Error(`No ref for ${name} is in: ${view.slice(0, 500)}`);
  return found;
}
