#!/usr/bin/env bash
# WordPress at /wp-admin/, with 55 posts and a few categories in the database wp, on the socket mysql.sock.
. "$(dirname "$0")/../lib/app.sh"

install() {
  from_debian mariadb-server php-cli php-cgi php-mysql php-gd php-xml php-mbstring wordpress \
    wordpress-theme-twentytwentythree
}

MARIADB=(--no-defaults --user=root --innodb-log-file-size=4M --innodb-flush-log-at-trx-commit=0)

sql() { mariadb --no-defaults --socket "$DIR/mysql.sock" --execute "$1"; }

start_mariadb() {
  background mariadbd "${MARIADB[@]}" --datadir="$DIR/mysql" --socket="$DIR/mysql.sock" --skip-networking \
    --character-set-server=utf8mb4
  await sql 'select 1'
}

seed() {
  quietly mariadb-install-db "${MARIADB[@]}" --datadir="$DIR/mysql" --skip-test-db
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
