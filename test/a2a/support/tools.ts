export const GREET_INPUT = {
  type: "object",
  properties: { name: { type: "string" }, extra: {} },
  required: ["name"],
};

export const tools = [
  { name: "demo.greet", description: "Greet someone", input: GREET_INPUT, handler: ({ name }) => `Hello, ${name}!` },
  { name: "demo.echo", description: "Return a value", handler: ({ value }) => value },
  { name: "demo.bytes", description: "Return bytes", handler: () => new Uint8Array([0, 255, 254]) },
  { name: "demo.old", description: "Still callable", deprecated: true, handler: () => "old" },
  {
    name: "demo.fail",
    description: "Always fails",
    handler() {
      throw new Error("no luck");
    },
  },
];
