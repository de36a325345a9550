#!/bin/sh
# Runs the MCP conformance suite against a server with conformance-tools.ts, in a network namespace that has only loopback.
# Usage: test/clients/conformance.sh FOLDER [SUITE_ARGS…], where FOLDER is the package @modelcontextprotocol/conformance
set -eu
if [ "${ISOLATED_PID:-}" != $$ ]; then
  ISOLATED_PID=$$ exec unshare --map-root-user --net sh "$0" "$@"
fi
ip link set lo up
unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY

here=$(dirname "$0")
data=$(mktemp -d)
bun "$here/../../src/main.ts" serve --task-mode tools --tools "$here/conformance-tools.ts" --data-dir "$data" --log-level warn &
server=$!
trap 'kill $server; wait; rm -rf "$data"' EXIT
curl -s -o /dev/null --retry 30 --retry-delay 1 --retry-connrefused http://127.0.0.1:8080/healthz

suite=$1
shift
bun "$suite/dist/index.js" server --url http://127.0.0.1:8080/mcp --suite all "$@"
