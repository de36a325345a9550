// PORT=8080 TEAM_TOKEN=secret bun docs/examples/host.ts
import { createServer } from "errand";

const server = createServer({
  name: "Arithmetic",
  description: "Adds numbers",
  taskMode: "tools",
  // A string accepts the token and names the caller.
  tokenValidator: async (token) => token === process.env.TEAM_TOKEN && "team",
  tools: [
    {
      name: "math.add",
      description: "Add two numbers",
      input: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } }, required: ["a", "b"] },
      readOnly: true,
      handler: ({ a, b }) => ({ sum: a + b }),
    },
  ],
});

const { url } = await server.listen(Number(process.env.PORT ?? 8080));
console.log(url);
process.on("SIGTERM", () => server.stop());
