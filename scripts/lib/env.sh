# shellcheck shell=bash
# Sourced by the scripts: enters the checkout and puts what scripts/setup installs on PATH.

set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
ROOT=$PWD
TOOLS=$ROOT/.tools
# Debian keeps nats-server in /usr/sbin, which is not on a plain user's PATH.
export PATH="$TOOLS/bin:$PATH:/usr/sbin"

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    printf '%s\n' "$output" >&2
    return 1
  }
}

# Prints the path of the browser that Errand would run.
find_chromium() {
  local name
  for name in "${ERRAND_BROWSER_BIN:-}" chromium-headless-shell chrome-headless-shell chromium chromium-browser \
    google-chrome google-chrome-stable "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" \
    "/Applications/Chromium.app/Contents/MacOS/Chromium"; do
    if [[ -n $name ]] && command -v "$name"; then return; fi
  done
  return 1
}

# Only for runs that open nothing but their own pages. Most containers give a plain user no sandbox.
drop_sandbox_if_unavailable() {
  if [[ $(uname) != Linux || $EUID == 0 ]] || unshare --user --map-root-user true 2>/dev/null; then return; fi
  say "This user cannot make user namespaces, so Chromium runs without its sandbox, on local sample pages only"
  export ERRAND_BROWSER_NO_SANDBOX=1
}
