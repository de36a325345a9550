#!/usr/bin/env bash
# An expenses tool on Streamlit, which saves over a WebSocket, with its data in app.db. See app.py for /?page=NAME.
. "$(dirname "$0")/../lib/app.sh"

export PATH=$PREFIX/bin:$PATH

install() { once from_conda python=3.12 streamlit=1.65.0 pandas=3.0.6; }

start() {
  python -c 'import sqlite3, sys; sqlite3.connect("app.db").executescript(sys.stdin.read())' <"$HERE/seed.sql"
  serve /_stcore/health streamlit run "$HERE/app.py" --server.address 127.0.0.1 --server.port "$PORT" \
    --server.headless true --server.fileWatcherType none --server.maxUploadSize 1 \
    --browser.serverAddress 127.0.0.1 --browser.gatherUsageStats false
}

main "$@"
