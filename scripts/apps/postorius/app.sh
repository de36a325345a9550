#!/usr/bin/env bash
# Postorius, with Mailman's domains, lists and members in var/data/mailman.db. Its users are admin and bob.
# Of Mailman only the REST API runs, on the next port, so no mail leaves its queue.
. "$(dirname "$0")/../lib/app.sh"

install() { once unpacked_from_debian mailman3 python3-django-postorius libjs-jquery libjs-bootstrap4; }

ROOT=$PREFIX/debian

# The packages' .pth files count only in a site folder, such as the user's.
python() {
  local libraries
  libraries=$(printf '%s:' "$ROOT"/{usr/,}lib/*-linux-gnu)
  env PATH="$ROOT/usr/bin:/usr/bin" PYTHONUSERBASE="$DIR/python" LD_LIBRARY_PATH="${libraries%:}" ROOT="$ROOT" \
    PYTHONPATH="$DIR" DJANGO_SETTINGS_MODULE=settings MAILMAN_CONFIG_FILE="$DIR/mailman.cfg" python3 "$@"
}

configure() {
  local site
  site=$(python -m site --user-site)
  mkdir -p "$(dirname "$site")"
  ln -sfn "$ROOT/usr/lib/python3/dist-packages" "$site"
  cat >mailman.cfg <<END
[mailman]
layout: here
[mta]
incoming: mailman.mta.null.NullMTA
[webservice]
hostname: 127.0.0.1
port: $((PORT + 1))
workers: 1
END
}

seed() {
  configure
  cp "$HERE"/{settings,urls}.py .
  quietly python "$HERE/seed.py"
  rm -r python mailman.cfg
}

start() {
  configure
  background python "$ROOT/usr/lib/mailman3/bin/runner" -C mailman.cfg --runner=rest:0:1
  await curl --fail --noproxy '*' --user restadmin:restpass "http://127.0.0.1:$((PORT + 1))/3.1/domains"
  serve /accounts/login/ python -m django runserver --noreload "127.0.0.1:$PORT"
}

main "$@"
