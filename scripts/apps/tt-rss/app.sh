#!/usr/bin/env bash
# Tiny Tiny RSS, with feeds, labels and users in the database ttrss. Nothing updates the feeds.
. "$(dirname "$0")/../lib/app.sh"
. scripts/apps/lib/mariadb.sh

ANSWERS='tt-rss tt-rss/dbconfig-install boolean false
tt-rss tt-rss/reconfigure-webserver multiselect'
install() { from_debian mariadb-server php-cli php-mysql tt-rss; }

seed() {
  start_mariadb
  sql "create database ttrss; grant all on ttrss.* to ttrss@localhost identified by ''; use ttrss;
    source /usr/share/tt-rss/schema/ttrss_schema_mysql.sql"
  sql "use ttrss; set @password = '$PASSWORD'; $(<"$HERE/seed.sql")"
  sql shutdown
  wait
  copy /usr/share/tt-rss/www www
  mkdir -p www/feed-icons cache/{images,upload,export} lock
  sed -e "s|include_once.*|[\$dbtype, \$dbserver, \$dbport, \$dbuser, \$dbname, \$dbpass] = ['mysql', 'localhost', '', 'ttrss', 'ttrss', ''];|" \
    -e "s|\('SELF_URL_PATH', \).*|\1getenv('URL') . '/');|" \
    -e "s|\('LOCK_DIRECTORY', \).*|\1getenv('DIR') . '/lock');|" \
    -e "s|\('CACHE_DIR', \).*|\1getenv('DIR') . '/cache');|" \
    -e "s|\('CHECK_FOR_UPDATES', \)true|\1false|" /etc/tt-rss/config.php >www/config.php
}

start() {
  start_mariadb
  # It refuses to run as root.
  chown -R www-data www cache lock
  serve / env PHP_CLI_SERVER_WORKERS=4 setpriv --reuid www-data --regid www-data --clear-groups \
    php -d opcache.enable_cli=1 -d "pdo_mysql.default_socket=$DIR/mysql.sock" -S "127.0.0.1:$PORT" -t www
}

main "$@"
