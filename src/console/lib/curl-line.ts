function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A command that sends a task over A2A 1.0. It names the token's variable, and never holds the token. */
export function curlLine(baseUrl: string, task: string, needsToken: boolean): string {
  const message = { messageId: "1", role: "ROLE_USER", parts: [{ text: task }] };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } });
  return [
    `curl -s ${shellQuoted(`${baseUrl}/a2a/v1`)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $ERRAND_A2A_TOKEN"'] : []),
    "-H 'Content-Type: application/json' -H 'A2A-Version: 1.0'",
    `-d ${shellQuoted(body)}`,
  ].join(" \\\n  ");
}
