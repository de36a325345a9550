import { Server } from "../server.ts";
import { type Contender, type Driver, refOf } from "./contender.ts";

/** One A2A request for each step, as a calling agent would make them. */
export function driverOf(server: Server): Driver {
  return {
    async open(url) {
      const contextId = crypto.randomUUID();
      const call = (tool: string, args: object): Promise<string> => server.call(contextId, `browser.${tool}`, args);
      let view = await call("open", { url });
      const target = (name: string): string => refOf(view, name, /\[(e\d+)\]/);
      return {
        firstView: view,
        async submit(fields, button) {
          for (const [name, value] of Object.entries(fields)) await call("fill", { target: target(name), value });
          view = await call("click", { target: target(button) });
          return view;
        },
        wholePage: () => call("snapshot", { full: true }),
        close: () => server.closeContext(contextId),
      };
    },
  };
}

export const errand: Contender = { name: "Errand", start: async (stack) => driverOf(await Server.start(stack)) };
