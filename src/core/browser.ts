import { type Static, Type } from "@sinclair/typebox";
import type { Approval, WriteMode } from "./approval.ts";
import type { BrowserOptions } from "./browser-options.ts";
import { LIMITS } from "./limits.ts";
import type { PageEvent, PageResult, VisibleText } from "./page.ts";
import type { NetworkPolicy } from "./policy.ts";
import type { Write } from "./receipt.ts";
import { oneOf } from "./schema.ts";
import type { Secrets } from "./secrets.ts";
import type { Workspace } from "./workspace.ts";

/** A saved login, in Playwright's storage-state format. */
export interface StorageState {
  cookies: {
    name: string;
    value: string;
    domain: string;
    path: string;
    expires: number;
    httpOnly: boolean;
    secure: boolean;
    sameSite: "Strict" | "Lax" | "None";
  }[];
  origins: OriginStorage[];
  /** Errand's own field: a sentence for each thing that could not be kept. */
  omitted?: string[];
}

export type StorageItems = { name: string; value: string }[];

export interface OriginStorage {
  origin: string;
  localStorage: StorageItems;
  indexedDB?: IndexedDatabase[];
  /** Errand's own field, which Playwright passes over. */
  sessionStorage?: StorageItems;
}

/** What JSON cannot hold is in the encoded fields. */
type StoreRecord = { key?: unknown; keyEncoded?: unknown; value?: unknown; valueEncoded?: unknown };
const KeyPath = { keyPath: Type.Optional(Type.String()), keyPathArray: Type.Optional(Type.Array(Type.String())) };

export const IndexedDatabase = Type.Object({
  name: Type.String(),
  version: Type.Integer({ minimum: 1 }),
  stores: Type.Array(
    Type.Object({
      name: Type.String(),
      autoIncrement: Type.Boolean(),
      ...KeyPath,
      indexes: Type.Array(
        Type.Object({ name: Type.String(), multiEntry: Type.Boolean(), unique: Type.Boolean(), ...KeyPath }),
      ),
      records: Type.Array(Type.Unsafe<StoreRecord>(Type.Object({}))),
    }),
  ),
});
export type IndexedDatabase = Static<typeof IndexedDatabase>;

export interface SavedTab {
  url: string;
  /** Of the origin of `url`. */
  sessionStorage?: StorageItems;
  /** The sessionStorage of the other origins that it has been at. */
  otherOrigins?: Record<string, StorageItems>;
  /** An action led to it, so a request for it might repeat that action. */
  fromAction?: boolean;
  /** The server's answer, to show in place of such a request. */
  response?: { status: number; headers: Record<string, string>; body: string };
  /** A hash of what it showed, if its task was waiting for an answer about that. */
  fingerprint?: string;
}

/** All that a session needs to come back after its pages were closed. Plain JSON. */
export interface SessionState {
  storage: StorageState;
  /** The current tab last. */
  tabs: SavedTab[];
}

/** Where one context's private data may go. Plain JSON. */
export interface TaskSites {
  /** Beside those that a request names: the sites that its caller has opened or approved. */
  own: string[];
  hasPrivateData?: boolean;
}

export interface BrowserTurn {
  policy: NetworkPolicy;
  writes: WriteMode;
  sites: TaskSites;
  /** Puts the question to the caller. */
  approve(question: string, approval: Approval): Promise<boolean>;
  /** Where downloads go. */
  workspace: Workspace;
  signal: AbortSignal;
  /** Read when the session opens its pages. */
  options?: BrowserOptions;
  secrets?: Pick<Secrets, "httpLogins" | "mask">;
  /** The caller never named the context, and is unlikely to come back: its pages are frozen after the turn, and parked first. */
  unnamed?: boolean;
  /** Tells a task's caller what no step's result may show. A direct call has none. */
  progress?(text: string): void;
  /** Is given each write, masked, when it is sent and whenever more is known of it. */
  onWrite?(write: Write): void;
  onWarning?(text: string): void;
}

export interface SelectOption {
  label: string;
  selected: boolean;
  disabled: boolean;
}

export interface ScreenFrame {
  /** Empty if a dialog has kept the page from being drawn. */
  jpegBase64: string;
  /** In CSS pixels, the space that mouse commands use. */
  width: number;
  height: number;
  url: string;
  takenOver: boolean;
  /** These three are what a desktop browser draws around and over the page. */
  tabs: { id: string; url: string; current: boolean }[];
  dialog?: { type: string; message: string; defaultPrompt?: string };
  /** What the page last said with `alert()`, until the person's next click or key. */
  alert?: string;
  /** The page was refused with HTTP 401. */
  needsHttpLogin?: boolean;
  /** Of the `<select>` that a person has clicked or moved to. */
  options?: SelectOption[];
}

const pixels = Type.Number({ minimum: -1e6, maximum: 1e6 });

/** What a person does through the live view. Between `take` and `release`, browser tools wait. */
export const ScreenCommand = Type.Union([
  Type.Object({ type: Type.Literal("take") }),
  Type.Object({ type: Type.Literal("release") }),
  Type.Object({ type: Type.Literal("back") }),
  Type.Object({ type: Type.Literal("reload") }),
  Type.Object({ type: Type.Literal("open"), url: Type.String() }),
  Type.Object({
    type: Type.Literal("mouse"),
    action: oneOf(["down", "up", "move"]),
    x: pixels,
    y: pixels,
    button: Type.Optional(oneOf(["left", "right"])),
    clicks: Type.Optional(Type.Integer({ minimum: 1, maximum: 3 })),
  }),
  Type.Object({ type: Type.Literal("wheel"), x: pixels, y: pixels, deltaX: pixels, deltaY: pixels }),
  // A key or chord as `browser.press` takes it.
  Type.Object({ type: Type.Literal("key"), key: Type.String({ maxLength: 64 }) }),
  Type.Object({ type: Type.Literal("text"), text: Type.String({ maxLength: LIMITS.promptChars }) }),
  Type.Object({
    type: oneOf(["select-tab", "close-tab"]),
    id: Type.String({ minLength: 1, maxLength: LIMITS.idChars }),
  }),
  Type.Object({
    type: Type.Literal("dialog"),
    accept: Type.Boolean(),
    text: Type.Optional(Type.String({ maxLength: LIMITS.promptChars })),
  }),
  // By its place among the frame's `options`; -1 keeps the choice.
  Type.Object({ type: Type.Literal("choose"), index: Type.Integer({ minimum: -1 }) }),
]);
export type ScreenCommand = Static<typeof ScreenCommand>;

export interface CaptureOptions {
  secrets: Secrets;
  timeoutMs: number;
  withText?: boolean;
}

/** With secrets masked. If the page could not be read, `text` says why. */
export interface PageCapture {
  url: string;
  text: string;
  jpeg?: Uint8Array;
}

/** One context's isolated browser. It holds nothing of Chromium until a tool first needs a page. */
export interface BrowserSession {
  /** The current page. `version` changes with each navigation, change of tab, or dialog. */
  readonly page: { url: string; version: number; dialog?: PageResult["dialog"]; failedToLoad?: boolean } | undefined;
  /** Grows with each page that could show a message which the server kept in the login's session. */
  readonly sharedPageLoads: number;
  /** Whether a tool has ever needed it. */
  readonly used: boolean;
  /** Its pages were closed, and some of its cookies or storage will not come back. */
  readonly lostLogin: boolean;
  /** Starts a turn. Says whether its pages were closed since the last. */
  begin(turn: BrowserTurn): { reloaded: boolean };
  /** Waits for the writes, request chains and downloads that the turn's actions began. Gives the failures not yet told. */
  finishWork(): Promise<PageEvent[]>;
  /** An event for each write of this turn that has no answer yet, or that a dry run kept from being sent. */
  unansweredWrites(): PageEvent[];
  /** The writes that no tool's result has given yet. */
  takeWrites(): Write[];
  /** What the last action was to bring about has been found on the page, which settles any doubt about it. */
  confirmOutcome(): void;
  showsSignIn(): Promise<boolean>;
  /** The turn's next write needs its caller's approval. */
  askFirst(): Promise<void>;
  /** Only while its turn waits like this, for a question's answer, can a session in a turn be parked. */
  whileWaiting<T>(answer: Promise<T>): Promise<T>;
  /** Ends the turn: waits for its downloads unless it was aborted, and saves the login against a crash unless it is the last. With `more` to follow at once, only its cookies. */
  end(turn?: { last?: boolean; more?: boolean }): Promise<void>;
  /** Leaves nothing of the open pages but their cookies and storage. What follows starts on `page`, loaded afresh. */
  reset(page?: SavedTab): Promise<void>;
  /** The current page for a trace, if one is open. It opens none, and waits for no person who has taken over. */
  capture(options: CaptureOptions): Promise<PageCapture | undefined>;
  /** What the current page says, unmasked; under a dialog, what it last said. Undefined if it cannot be read. */
  visibleText(): Promise<VisibleText | undefined>;
  /** The next action shows the whole page, and not its changes. */
  forgetSnapshot(): void;
  export(): Promise<SessionState>;
  /** Makes the session the parked copy of one that was exported. Any pages that it had are closed. */
  adopt(state: SessionState): void;
  /** Frames of the current page as it changes, the newest only, until the signal aborts or the session closes. Its pictures hide a typed secret. */
  watch(signal: AbortSignal, secrets?: Secrets): AsyncIterable<ScreenFrame>;
  control(command: ScreenCommand, secrets?: Secrets): Promise<void>;
  close(): Promise<void>;
}

export interface Browser {
  /** `initial` is read when the session first needs a page. */
  session(initial: () => Promise<SessionState | undefined>): BrowserSession;
  stats(): { live: number; parked: number; launches: number };
  /** Why the browser cannot work now, if it cannot. */
  problem(): string | undefined;
  close(): Promise<void>;
}
