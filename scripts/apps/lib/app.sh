# shellcheck shell=bash
# Sourced by each application's app.sh, which defines `install`, `start` and perhaps `seed`, and then calls `main`.

SCRIPT=$(realpath "$0")
. "$(dirname "${BASH_SOURCE[0]}")/../../lib/env.sh"
. scripts/lib/debian.sh

HERE=$(dirname "$SCRIPT")
APP=$(basename "$HERE")
CACHE=${APPS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/errand-apps}
PREFIX=$CACHE/$APP
export PASSWORD=Tr0ub4dor-x91 DO_NOT_TRACK=1 PYTHONDONTWRITEBYTECODE=1

is_installed() { [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) == "$#" ]]; }

# from_debian PACKAGE...: installs on the system, with $ANSWERS for the packages' questions.
from_debian() {
  if is_installed "$@"; then return; fi
  [[ $EUID == 0 ]] && is_debian || fail "$APP needs these Debian packages, which root must install: $*"
  if [[ -n ${ANSWERS:-} ]]; then debconf-set-selections <<<"$ANSWERS"; fi
  install_debian "$@"
}

# unpacked_from_debian PACKAGE...: needs no root. They and what the system lacks of theirs go in $PREFIX/debian.
unpacked_from_debian() {
  is_debian || fail "$APP comes from Debian's packages, so it runs only on Debian."
  TOOLS=$PREFIX UNPACKED=$PREFIX/debian unpack_debian --reinstall "$@"
}

# once COMMAND...: runs it for an empty $PREFIX, unless that same command has already succeeded there.
once() {
  if [[ $(cat "$PREFIX/.installed" 2>/dev/null) == "$*" ]]; then return; fi
  say "Installing $APP into $PREFIX"
  rm -rf "$PREFIX"
  "$@"
  echo "$*" >"$PREFIX/.installed"
}

from_npm() {
  if has npm; then
    quietly npm install --prefix "$PREFIX" --save-exact --no-audit --no-fund "$@"
  else
    mkdir "$PREFIX"
    echo '{}' >"$PREFIX/package.json"
    quietly bun add --cwd "$PREFIX" --exact "$@"
  fi
}

from_conda() {
  has micromamba || fail "$APP comes from conda-forge, and needs micromamba on PATH."
  quietly micromamba create --yes --prefix "$PREFIX" --override-channels --channel conda-forge "$@"
}

# The harness ends these with the rest of this script's process group.
background() { "$@" </dev/null >>"$DIR/server.log" 2>&1 & }

# await COMMAND...: waits until it succeeds, for as long as the last background command lives, up to five minutes.
await() {
  local deadline=$((SECONDS + 300))
  until "$@" >/dev/null 2>&1; do
    kill -0 $! 2>/dev/null && ((SECONDS < deadline)) || fail "$APP did not start:" "$(tail -n 30 "$DIR/server.log")"
    sleep 0.2
  done
}

# serve PATH COMMAND...: runs the command in the background, and returns once PATH answers on $PORT.
serve() {
  background "${@:2}"
  await curl --fail --silent --noproxy '*' "http://127.0.0.1:$PORT$1"
}

# serve_php PATH: serves the folder www.
serve_php() { serve "$1" env PHP_CLI_SERVER_WORKERS=4 php -d opcache.enable_cli=1 -S "127.0.0.1:$PORT" -t www; }

# copy FROM... TO: follows links, and skips the broken ones that Debian's packages hold.
copy() { cp -rL "$@" 2>/dev/null || true; }

# What `seed` leaves in the folder is kept, and copied for later starts, until the application's files change.
seed_once() {
  local checksum saved
  checksum=$(find "$HERE" -type f ! -name '*.ts' | sort | xargs cat | cksum)
  saved=$CACHE/seeded/$APP-${checksum%% *}
  if [[ -d $saved ]]; then
    cp -a "$saved/." .
    return
  fi
  seed
  mkdir -p "$CACHE/seeded"
  local copied
  copied=$(mktemp -d "$saved.XXXXXX")
  cp -a . "$copied"
  mv -T "$copied" "$saved" 2>/dev/null || rm -rf "$copied"
}

main() {
  case "${1:-} $#" in
    "install 1")
      # Two runs at once would empty each other's $PREFIX.
      mkdir -p "$CACHE"
      exec 9>"$CACHE/$APP.lock"
      if has flock; then flock 9; fi
      has curl || install_debian curl
      install
      ;;
    "start 3")
      export PORT=$2 DIR=$3 URL=${URL:-http://127.0.0.1:$2}
      cd "$DIR"
      if declare -F seed >/dev/null; then seed_once; fi
      start
      ;;
    *) fail "Usage: $0 install | start PORT DIR" ;;
  esac
}
