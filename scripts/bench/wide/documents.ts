import { figure, mustHold, timed } from "../measure.ts";
import { orderName } from "../pages.ts";
import { tableOf } from "../rows/views.ts";
import { scaled } from "../scene.ts";
import type { Server } from "../server.ts";
import { ms, type Probe, tenthAndWhole, warmServer } from "./probe.ts";

/** Times calls in one context, checks that each holds a text, and lists the times. */
class Steps {
  readonly #contextId = crypto.randomUUID();
  readonly #times: string[] = [];

  constructor(readonly server: Server) {}

  async time(label: string, tool: string, args: object, holds: string): Promise<string> {
    const [took, text] = await timed(() => this.server.call(this.#contextId, `browser.${tool}`, args));
    mustHold(text, holds);
    this.#times.push(`${label} ${ms(took)}`);
    return text;
  }

  async end(): Promise<string> {
    await this.server.closeContext(this.#contextId);
    return this.#times.join(", ");
  }
}

export const longPage: Probe = {
  id: "page",
  async *run(scene) {
    const server = await warmServer(scene);
    for (const rows of tenthAndWhole(scaled(scene, 50_000))) {
      const { html, check } = tableOf(rows);
      const [first, last] = [orderName(0), orderName(rows - 1)];
      const steps = new Steps(server);
      await steps.time("open", "open", { url: scene.site.addPage(html).url }, "Orders");
      await steps.time("snapshot", "snapshot", {}, first);
      await steps.time("find", "snapshot", { find: last }, `link "${last}"`);
      check(await steps.time("whole snapshot", "snapshot", { full: true }, last));
      await steps.time("read", "read", {}, first);
      await steps.time("screenshot", "screenshot", {}, ".png");
      await steps.time("scroll to the end", "scroll", { direction: "bottom" }, last);
      await steps.time("click by name", "click", { target: last }, `/orders/${rows - 1}`);
      yield [`A page of ${figure(rows)} rows`, await steps.end()];
    }
  },
};

async function print(server: Server, url: string): Promise<Uint8Array<ArrayBuffer>> {
  const { id, artifacts } = await server.ending(await server.submit(`open ${url} and save as pdf`));
  return await (await server.fetch(`/tasks/${id}/artifacts/${artifacts[0]}`)).bytes();
}

export const longPdf: Probe = {
  id: "pdf",
  async *run(scene) {
    const { site } = scene;
    const server = await warmServer(scene);
    const prose = "<p>The committee met and went through the accounts, line by line, until the evening.</p>".repeat(20);
    const sheet = (_: unknown, index: number): string =>
      `<h2 style="break-before: page">Sheet ${index + 1}.</h2>${prose}`;
    for (const pages of tenthAndWhole(scaled(scene, 200))) {
      const source = site.addPage(`<body>${Array.from({ length: pages }, sheet).join("")}</body>`);
      const [printing, pdf] = await timed(() => print(server, source.url));
      const url = site.add(
        `/${pages}.pdf`,
        () => new Response(pdf, { headers: { "content-type": "application/pdf" } }),
      );
      const steps = new Steps(server);
      await steps.time("open", "open", { url }, `${pages}.pdf`);
      const start = await steps.time("read", "read", {}, "Sheet 1.");
      const page = Number(/page 1 of (\d+)/.exec(start)?.[1] ?? 1);
      await steps.time("read the end", "read", { page }, `Sheet ${pages}.`);
      yield [`A PDF of ${pages} pages`, `print ${ms(printing)}, ${await steps.end()}`];
    }
  },
};
