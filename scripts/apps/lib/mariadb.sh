# shellcheck shell=bash
# A MariaDB server of the application's own, with its data in mysql/ and its socket at mysql.sock.

MARIADB=(--no-defaults --user=root --innodb-log-file-size=4M --innodb-flush-log-at-trx-commit=0)

sql() { mariadb --no-defaults --socket "$DIR/mysql.sock" --default-character-set=utf8mb4 --execute "$1"; }

start_mariadb() {
  [[ -d $DIR/mysql ]] || quietly mariadb-install-db "${MARIADB[@]}" --datadir="$DIR/mysql" --skip-test-db
  background mariadbd "${MARIADB[@]}" --datadir="$DIR/mysql" --socket="$DIR/mysql.sock" --skip-networking \
    --character-set-server=utf8mb4
  await sql 'select 1'
}
