#!/usr/bin/env bash
# phpMyAdmin, with customers and orders in the database shop. Its users are admin, and reader, who may only select.
. "$(dirname "$0")/../lib/app.sh"
. scripts/apps/lib/mariadb.sh

ANSWERS='phpmyadmin phpmyadmin/dbconfig-install boolean false
phpmyadmin phpmyadmin/reconfigure-webserver multiselect'
install() { from_debian mariadb-server php-cli php-mysql phpmyadmin; }

seed() {
  start_mariadb
  sql "$(<"$HERE/seed.sql")"
  sql "grant all on *.* to shop@localhost identified by '', admin@localhost identified by '$PASSWORD';
    grant select on shop.* to reader@localhost identified by '$PASSWORD'"
  sql shutdown
  wait
  copy /usr/share/phpmyadmin www
  sed -i "s|'/etc/phpmyadmin/config.inc.php'|ROOT_PATH . 'config.php'|" www/libraries/vendor_config.php
  cat >www/config.php <<'PHP'
<?php
$cfg['blowfish_secret'] = str_repeat('k', 32);
$cfg['TempDir'] = getenv('DIR') . '/tmp';
$cfg['SessionSavePath'] = getenv('DIR') . '/sessions';
$cfg['VersionCheck'] = false;
$cfg['SendErrorReports'] = 'never';
$cfg['Servers'][1] = ['host' => 'localhost', 'socket' => getenv('DIR') . '/mysql.sock'];
PHP
  mkdir tmp sessions
}

start() {
  start_mariadb
  serve_php /
}

main "$@"
