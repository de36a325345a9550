import type { Tool } from "errand";

// Two flows, like those that `errand flow save` writes. `site` is a parameter only so that the examples run anywhere.
const text = { type: "string" };

export const tools: Tool[] = [
  {
    name: "hr.add",
    description: "Adds a person",
    input: {
      type: "object",
      properties: { site: text, name: text, email: text },
      required: ["site", "name", "email"],
      additionalProperties: false,
    },
    handler: ({ site, name, email }, ctx) =>
      ctx.call("errand.replay", {
        goal: `Add ${name} (${email}) at ${site}/new`,
        steps: [
          { tool: "browser.open", args: { url: `${site}/new` } },
          { tool: "browser.fill", args: { target: 'textbox "Name"', value: name } },
          { tool: "browser.fill", args: { target: 'textbox "Email"', value: email } },
          { tool: "browser.click", args: { target: 'button "Save"' }, expect: { url: `${site}/people` } },
        ],
      }),
  },
  {
    name: "hr.report",
    description: "Saves the list of people as a PDF",
    input: { type: "object", properties: { site: text }, required: ["site"] },
    handler: ({ site }, ctx) =>
      ctx.call("errand.replay", {
        goal: `Save ${site}/people as a PDF`,
        steps: [
          { tool: "browser.open", args: { url: `${site}/people` } },
          { tool: "browser.pdf", args: {} },
        ],
      }),
  },
];
