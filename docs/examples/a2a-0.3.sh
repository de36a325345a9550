#!/bin/sh
# Sends one task over A2A 0.3 and prints the answer. Needs curl and jq.
# Usage: [TOKEN=…] a2a-0.3.sh http://127.0.0.1:8080 "open example.com and report the title"
set -eu

jq -n --arg id "curl-$$" --arg task "$2" '{
  jsonrpc: "2.0", id: 1, method: "message/send",
  params: {message: {kind: "message", messageId: $id, role: "user", parts: [{kind: "text", text: $task}]}}
}' |
  curl -sS "$1/a2a" --data-binary @- \
    -H 'Content-Type: application/json' ${TOKEN:+-H "Authorization: Bearer $TOKEN"} |
  jq -er '.result.status.message.parts[0].text // error(.error.message)'
