#!/usr/bin/env bash
# Actual Budget, with the budget Home. A worker in the page saves each change, and later syncs it to user-files/.
. "$(dirname "$0")/../lib/app.sh"

install() {
  # better-sqlite3 is compiled against the installed Node's headers; unoptimised, that is far quicker.
  npm_config_nodedir=$(node -p 'path.resolve(process.execPath, "../..")')
  export npm_config_nodedir npm_config_build_from_source=better-sqlite3 CFLAGS=-O0 CXXFLAGS=-O0
  once from_npm @actual-app/sync-server@26.9.0 @actual-app/api@26.9.0 better-sqlite3@12.11.1
  # The server allows 500 requests a minute, which a few page loads use up.
  sed -i 's/max: 500,/max: 50000,/' "$PREFIX"/node_modules/@actual-app/sync-server/build/chunks/app-*.js
}

start() {
  export ACTUAL_PORT=$PORT ACTUAL_HOSTNAME=127.0.0.1 ACTUAL_DATA_DIR=$DIR
  serve /health node "$PREFIX/node_modules/.bin/actual-server"
}

seed() {
  start
  quietly curl --fail --noproxy '*' --json "{\"password\": \"$PASSWORD\"}" "http://127.0.0.1:$PORT/account/bootstrap"
  mkdir client
  NODE_PATH=$PREFIX/node_modules quietly node "$HERE/seed.cjs"
  kill $!
  wait || true
}

main "$@"
