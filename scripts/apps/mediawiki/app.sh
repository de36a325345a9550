#!/usr/bin/env bash
# MediaWiki, with 120 pages in data/wiki.sqlite. Only users may edit; Admin is an administrator and Bob is not.
. "$(dirname "$0")/../lib/app.sh"

install() { from_debian mediawiki php-cli php-sqlite3 php-intl php-mbstring php-xml; }

start() {
  local tools=/usr/share/mediawiki/maintenance
  ln -s /usr/share/mediawiki www
  export MW_CONFIG_FILE=$DIR/LocalSettings.php
  php $tools/install.php --dbtype sqlite --dbpath "$DIR/data" --dbname wiki --confpath "$DIR" --server "$URL" \
    --scriptpath '' --skins Vector --pass "$PASSWORD" Handbook Admin >>server.log
  cat >>LocalSettings.php <<'PHP'
$wgPingback = $wgEnableEmail = $wgGroupPermissions['*']['edit'] = $wgPasswordAttemptThrottle = false;
$wgCacheDirectory = __DIR__ . '/cache';
$wgSpamRegex = ['/cheap pills/i'];
$wgJobRunRate = 0;
PHP
  php "$HERE/seed.php"
  for name in Bob Bobby; do php $tools/createAndPromote.php $name "$PASSWORD" >>server.log; done
  serve_php /api.php
}

main "$@"
