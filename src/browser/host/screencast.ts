import type { Protocol } from "puppeteer-core";
import type { ScreenFrame } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { Secrets } from "../../core/secrets.ts";
import { screenshot } from "../read/trace-capture.ts";
import type { Tab } from "../tab/tab.ts";

export type Picture = Pick<ScreenFrame, "jpegBase64" | "width" | "height">;

export interface ScreencastOwner {
  secrets(): Secrets | undefined;
  /** Hiding a secret changes the page for a moment, which must not happen under a tool's hands. */
  mayCapture(): boolean;
  changed(): void;
  onError(error: unknown): void;
}

const UNPAINTED_CHANGES = ["Page.javascriptDialogClosed", "Page.frameNavigated"] as const;
const FRAME_INTERVAL_MS = 50;

/** A site can also show a secret that was typed in another context, or never. */
export function hidesSecrets(secrets: Secrets | undefined): boolean {
  return secrets !== undefined && (secrets.typed || secrets.list.length > 0);
}

/**
 * One tab's picture, kept current. Chromium's own frames cannot be masked. So where there are secrets they only
 * say that the page has changed, and the picture is a screenshot taken with secrets hidden.
 */
export class Screencast {
  picture?: Picture;
  /** The page's last `alert()`, which Errand closes at once. */
  alert?: string;
  /** Settles when no screenshot is being taken. */
  captured: Promise<void> = Promise.resolve();
  /** The page's size, while it has changed since the picture. */
  #outdated?: Omit<Picture, "jpegBase64">;
  #timer?: Timer;

  constructor(
    readonly tab: Tab,
    private readonly owner: ScreencastOwner,
  ) {
    this.#listen("on");
    tab.cdp.send("Page.startScreencast", { format: "jpeg", quality: 70 }).catch(owner.onError);
    this.#captureLater();
  }

  stop(): void {
    this.#listen("off");
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.tab.cdp.send("Page.stopScreencast").catch(this.owner.onError);
  }

  #listen(how: "on" | "off"): void {
    const { cdp } = this.tab;
    cdp[how]("Page.screencastFrame", this.#onFrame);
    cdp[how]("Page.javascriptDialogOpening", this.#onDialog);
    for (const event of UNPAINTED_CHANGES) cdp[how](event, this.owner.changed);
  }

  readonly #onDialog = ({ type, message }: Protocol.Page.JavascriptDialogOpeningEvent): void => {
    if (type === "alert") this.alert = message;
    this.owner.changed();
  };

  readonly #onFrame = ({ data, metadata, sessionId }: Protocol.Page.ScreencastFrameEvent): void => {
    const size = { width: metadata.deviceWidth, height: metadata.deviceHeight };
    if (hidesSecrets(this.owner.secrets())) this.#outdated = size;
    else this.#show({ jpegBase64: data, ...size });
    // Chromium sends more only as frames are acknowledged, which bounds what an animation costs.
    const acknowledge = () => this.tab.cdp.send("Page.screencastFrameAck", { sessionId }).catch(this.owner.onError);
    setTimeout(acknowledge, FRAME_INTERVAL_MS);
  };

  #show(picture: Picture): void {
    if (picture.jpegBase64 === this.picture?.jpegBase64) return;
    this.picture = picture;
    this.owner.changed();
  }

  #captureLater(): void {
    this.#timer = setTimeout(() => {
      this.captured = this.#capture().then(() => this.#timer && this.#captureLater());
    }, FRAME_INTERVAL_MS);
  }

  async #capture(): Promise<void> {
    const { tab, owner } = this;
    const [size, secrets] = [this.#outdated, owner.secrets()];
    if (!size || !secrets || !owner.mayCapture() || tab.dialog || tab.broken || tab.navigations.main) return;
    this.#outdated = undefined;
    try {
      this.#show({ jpegBase64: (await screenshot(tab, secrets)).toBase64(), ...size });
    } catch (error) {
      // The page moved on meanwhile, or shows a secret that cannot be hidden. The last picture stays.
      this.#outdated ??= size;
      if (!(error instanceof ErrandError)) owner.onError(error);
    }
  }
}
