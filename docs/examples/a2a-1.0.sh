#!/bin/sh
# Sends one task over A2A 1.0. The answer is at .result.task.status.message.parts[0].text.
# Usage: [TOKEN=…] a2a-1.0.sh http://127.0.0.1:8080 "open example.com and report the title"
set -eu
task=$(printf %s "$2" | tr '\n\t' '  ' | sed 's/["\\]/\\&/g')

curl -sS "$1/a2a/v1" ${TOKEN:+-H "Authorization: Bearer $TOKEN"} \
  -H 'A2A-Version: 1.0' -H 'Content-Type: application/json' --data-binary @- <<JSON
{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": {
  "messageId": "curl-$$", "role": "ROLE_USER", "parts": [{"text": "$task"}]}}}
JSON
