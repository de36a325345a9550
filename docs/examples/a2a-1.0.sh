#!/bin/sh
# Sends one task over A2A 1.0 and prints the answer. Needs curl and jq.
# Usage: [TOKEN=…] a2a-1.0.sh http://127.0.0.1:8080 "open example.com and report the title"
set -eu

jq -n --arg id "curl-$$" --arg task "$2" '{
  jsonrpc: "2.0", id: 1, method: "SendMessage",
  params: {message: {messageId: $id, role: "ROLE_USER", parts: [{text: $task}]}}
}' |
  curl -sS "$1/a2a/v1" --data-binary @- -H 'A2A-Version: 1.0' \
    -H 'Content-Type: application/json' ${TOKEN:+-H "Authorization: Bearer $TOKEN"} |
  jq -er '.result.task.status.message.parts[0].text // error(.error.message)'
