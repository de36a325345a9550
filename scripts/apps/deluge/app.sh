#!/usr/bin/env bash
# Deluge's web client, with torrents that have no trackers or peers. Its daemon takes the next two ports.
. "$(dirname "$0")/../lib/app.sh"

install() { once unpacked_from_debian deluged deluge-web; }

start() {
  local root=$PREFIX/debian libraries
  libraries=$(printf '%s:' "$root"/{usr/,}lib/*-linux-gnu)
  local python=(env HOME="$PWD" PATH="$root/usr/bin:/usr/bin" PYTHONPATH="$root/usr/lib/python3/dist-packages"
    LD_LIBRARY_PATH="${libraries%:}" python3)
  bun "$HERE/configure.ts"
  background "${python[@]}" "$root/usr/bin/deluged" --do-not-daemonize --config . --ui-interface 127.0.0.1
  await bash -c ": </dev/tcp/127.0.0.1/$((PORT + 1))"
  serve / "${python[@]}" "$root/usr/bin/deluge-web" --do-not-daemonize --config .
  bun "$HERE/seed.ts"
}

main "$@"
