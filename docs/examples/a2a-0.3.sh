#!/bin/sh
# Sends one task over A2A 0.3. The answer is at .result.status.message.parts[0].text.
# Usage: [TOKEN=…] a2a-0.3.sh http://127.0.0.1:8080 "open example.com and report the title"
set -eu
task=$(printf %s "$2" | tr '\n\t' '  ' | sed 's/["\\]/\\&/g')

curl -sS "$1/a2a" ${TOKEN:+-H "Authorization: Bearer $TOKEN"} \
  -H 'Content-Type: application/json' --data-binary @- <<JSON
{"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": {
  "kind": "message", "messageId": "curl-$$", "role": "user", "parts": [{"kind": "text", "text": "$task"}]}}}
JSON
