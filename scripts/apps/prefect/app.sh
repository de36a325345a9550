#!/usr/bin/env bash
# Prefect's server, which has no login, with 60 variables, work pools and concurrency limits in prefect.db.
. "$(dirname "$0")/../lib/app.sh"

install() { once from_conda python=3.11 prefect=3.6.23 greenlet sqlalchemy=2.0; }

start() {
  export PATH="$PREFIX/bin:$PATH" PREFECT_HOME="$PWD" PREFECT_UI_STATIC_DIRECTORY="$PWD/ui" PREFECT_UI_API_URL="$URL/api" \
    PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT=false
  serve /api/health prefect server start --host 127.0.0.1 --port "$PORT" --no-services
  post() { curl -fsS --noproxy '*' -o /dev/null --json "$2" "http://127.0.0.1:$PORT/api/$1/"; }
  for name in depot depot_2 budget scrap $(seq -f 'limit_%g' 56); do post variables "{\"name\": \"$name\", \"value\": 1}"; done
  for name in Depot 'Depot (2)' Scrap; do
    post work_pools "{\"name\": \"$name\", \"type\": \"process\"}"
    post v2/concurrency_limits "{\"name\": \"$name\", \"limit\": 2}"
  done
}

main "$@"
