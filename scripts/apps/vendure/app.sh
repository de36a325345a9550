#!/usr/bin/env bash
# Vendure's admin at /admin (superadmin), which talks GraphQL, with 45 customers, 3 groups and 5 countries.
. "$(dirname "$0")/../lib/app.sh"

export NODE_PATH=$PREFIX/node_modules VENDURE_DISABLE_TELEMETRY=true

install() { once from_npm --ignore-scripts @vendure/core@3.8.2 @vendure/admin-ui-plugin@3.7.3 sql.js@1.17.0; }

seed() {
  cp "$HERE/server.cjs" .
  quietly bun server.cjs seed
}

start() {
  background bun server.cjs
  await curl --fail --silent --noproxy '*' --data '["select 1"]' "http://127.0.0.1:$((PORT + 1))"
}

main "$@"
