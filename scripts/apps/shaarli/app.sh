#!/usr/bin/env bash
# Shaarli, with bookmarks and tags in data/datastore.php. Its only user is admin.
. "$(dirname "$0")/../lib/app.sh"

install() { from_debian php-cli shaarli; }

seed() {
  copy /usr/share/shaarli www
  mkdir -p data cache/{tmp,cache,pagecache} sessions
  sed -i "s|'/usr/share/shaarli/|__DIR__ . '/|" www/{index,init}.php
  sed -i "s|'/var/lib/shaarli/|'../|; s|'/var/cache/shaarli/|'../cache/|" www/application/config/ConfigManager.php
  (cd www && quietly php "$HERE/seed.php")
}

start() {
  serve /login env PHP_CLI_SERVER_WORKERS=4 php -d opcache.enable_cli=1 -d "session.save_path=$PWD/sessions" \
    -S "127.0.0.1:$PORT" -t www
}

main "$@"
