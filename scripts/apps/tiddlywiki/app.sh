#!/usr/bin/env bash
# TiddlyWiki, whose page syncs each change to wiki/tiddlers a moment after it is made.
. "$(dirname "$0")/../lib/app.sh"

install() { once from_npm tiddlywiki@5.4.1; }

start() {
  tiddlywiki="$PREFIX/node_modules/.bin/tiddlywiki"
  "$tiddlywiki" wiki --init server >>server.log
  mkdir -p wiki/tiddlers
  { printf '%s\n' Depot 'Depot (2)' Plan Scrap Minutes 'Zoë Müller'; seq -f 'Notice %g' 120; } | while read -r title; do
    printf 'title: %s\ntags: Office\n\nAbout %s.' "$title" "$title" >"wiki/tiddlers/$title.tid"
  done
  serve /status "$tiddlywiki" wiki --listen port="$PORT"
  echo $! >server.pid
}

main "$@"
