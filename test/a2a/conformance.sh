#!/bin/sh
# Runs the A2A conformance kit against conformance-host.ts. The kit registers webhooks on outside hosts and listens on
# every interface, so both run in a network namespace that has only loopback.
# Usage: test/a2a/conformance.sh KIT_FOLDER [PYTEST_ARGS…], with the kit's pytest on PATH
set -eu
if [ "${ISOLATED_PID:-}" != $$ ]; then
  ISOLATED_PID=$$ exec unshare --map-root-user --net sh "$0" "$@"
fi
ip link set lo up
unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY

data=$(mktemp -d)
ERRAND_DATA_DIR=$data ERRAND_LOG_LEVEL=warn bun "$(dirname "$0")/conformance-host.ts" &
host=$!
trap 'kill $host; rm -rf "$data"' EXIT
curl -s -o /dev/null --retry 30 --retry-delay 1 --retry-connrefused http://127.0.0.1:8080/healthz

cd "$1"
shift
pytest tests/compatibility --sut-host http://127.0.0.1:8080/a2a/v1 "$@"
