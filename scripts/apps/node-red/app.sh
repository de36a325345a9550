#!/usr/bin/env bash
# Node-RED's editor, with four flows in flows.json. The user admin may deploy, and bob may only read.
. "$(dirname "$0")/../lib/app.sh"

install() { once from_npm node-red@4.1.18; }

start() {
  node "$HERE/seed.cjs" >flows.json
  cp "$HERE/settings.cjs" .
  serve / env NODE_PATH="$PREFIX/node_modules" node "$PREFIX/node_modules/node-red/red.js" \
    --userDir . --settings "$PWD/settings.cjs"
}

main "$@"
