#!/usr/bin/env bash
# WordPress at /wp-admin/, with 55 posts and a few categories in the database wp, on the socket mysql.sock.
. "$(dirname "$0")/../lib/app.sh"
. scripts/apps/lib/mariadb.sh

install() {
  from_debian mariadb-server php-cli php-cgi php-mysql php-gd php-xml php-mbstring wordpress \
    wordpress-theme-twentytwentythree
}

seed() {
  start_mariadb
  sql 'create database wp; create user wp@localhost; grant all on wp.* to wp@localhost'
  copy /usr/share/wordpress www
  cp "$HERE/wp-config.php" www
  quietly php <"$HERE/seed.php"
  sql shutdown
  wait
}

start() {
  start_mariadb
  serve_php /wp-login.php
}

main "$@"
