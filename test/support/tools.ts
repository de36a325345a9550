/** Calls a tool directly, and gives the parts of the reply. */
export async function callTool(errand, tool, args, more = {}) {
  const message = { messageId: "m", role: "ROLE_USER", parts: [{ data: { tool, args } }], ...more };
  const reply = await (await errand.post("/message:send", { message })).json();
  if (!reply.message) throw new Error(`No message came back: ${JSON.stringify(reply)}`);
  return reply.message.parts;
}
