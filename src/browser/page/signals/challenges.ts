import { renderedText } from "../dom.ts";
import type { PageSignal } from "./signal.ts";

/** Each provider's widget, by the markup that its documentation gives and by the frame that it makes. */
const WIDGETS = {
  reCAPTCHA:
    '.g-recaptcha, iframe[src*="/recaptcha/"]:not([src*="size=invisible"]), iframe[title="reCAPTCHA"]:not([src*="size=invisible"])',
  hCaptcha: '.h-captcha, iframe[src*="hcaptcha"]',
  "Cloudflare Turnstile": '.cf-turnstile, iframe[src*="challenges.cloudflare.com"]',
  "a CAPTCHA":
    'iframe[src*="captcha" i]:not([src*="size=invisible"]), iframe[src*="arkoselabs"], #px-captcha, .frc-captcha, altcha-widget, input[name*="captcha" i]',
};
const INTERSTITIAL =
  /^Just a moment\b|Attention Required! \| Cloudflare|Checking your browser before|(verify|verifying|confirm|prove) (that )?you( are|['’]re) (a )?human|you( are|['’]re) not a (ro)?bot|unusual traffic from your/i;
/** A page with more on it has content of its own, and may only be about such checks. */
const INTERSTITIAL_CHARS = 600;
const INTERSTITIAL_ELEMENTS = 200;

function isShown(element: Element): boolean {
  // An invisible one is bound to a button, or scores the visitor, and asks nothing until it shows a frame.
  if (element.matches('[data-size="invisible"], button, [type=submit]')) return false;
  return element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

/** The check for a human that the document shows, if any. */
export function findChallenge(): PageSignal | undefined {
  const isShort = self === top && document.querySelectorAll("*").length < INTERSTITIAL_ELEMENTS;
  // Its text as shown would cost a layout.
  const mayAsk = isShort && /human|bot|moment|browser|traffic|Cloudflare/i.test(document.documentElement?.textContent);
  const text = mayAsk && document.body ? renderedText(document.body) : undefined;
  const asks =
    text !== undefined && text.length < INTERSTITIAL_CHARS && INTERSTITIAL.test(`${document.title}\n${text}`);
  const any = document.querySelector(Object.values(WIDGETS).join()) !== null;
  const [name] =
    Object.entries(WIDGETS).find(([, selector]) => any && [...document.querySelectorAll(selector)].some(isShown)) ?? [];
  if (!name && !asks) return undefined;
  // A form may say the same beside its widget.
  const blocksPage =
    asks &&
    !document.querySelector(
      "input:not([type=hidden], [type=checkbox], [type=submit], [name*=captcha i]), textarea:not([name*=captcha i])",
    );
  return { type: "challenge", name: name ?? "a check for bots", blocksPage };
}
