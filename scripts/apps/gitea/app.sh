#!/usr/bin/env bash
# Gitea, with the repository ann/depot and its 45 issues in data/gitea.db. The user ann is an administrator and bob is not.
. "$(dirname "$0")/../lib/app.sh"

install() { once from_conda gitea=1.25.5 git; }

start() {
  export PATH="$PREFIX/bin:$PATH" USER=${USER:-git} HOME="$PWD" GITEA_WORK_DIR="$PWD" GITEA_I_AM_BEING_UNSAFE_RUNNING_AS_ROOT=true
  mkdir -p custom/conf
  cat >custom/conf/app.ini <<INI
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $PORT
ROOT_URL = $URL/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[session]
PROVIDER = db
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
INI
  serve /api/healthz gitea web
  gitea admin user create --admin --username ann --password "$PASSWORD" --email ann@example.test >>server.log
  post() { curl -fsS --noproxy '*' -o /dev/null -u "ann:$PASSWORD" --json "$2" "http://127.0.0.1:$PORT/api/v1/$1"; }
  for name in bob bobby; do
    post admin/users "{\"username\": \"$name\", \"email\": \"$name@example.test\", \"password\": \"$PASSWORD\", \"must_change_password\": false}"
  done
  for name in depot depot-2 scrap; do post user/repos "{\"name\": \"$name\", \"auto_init\": true, \"readme\": \"Default\"}"; done
  for name in Depot 'Depot (2)' bug; do post repos/ann/depot/labels "{\"name\": \"$name\", \"color\": \"#ee0701\"}"; done
  for i in $(seq 45); do post repos/ann/depot/issues "{\"title\": \"Ticket $i\"}"; done
  post repos/ann/depot/issues/5/dependencies '{"owner": "ann", "repo": "depot", "index": 6}'
}

main "$@"
