#!/usr/bin/env bash
# Roundcube, with 120 mails in mail/ and its contacts in roundcube.db. SMTP refuses nobody@ and files the rest in sent/.
. "$(dirname "$0")/../lib/app.sh"

ANSWERS='roundcube-core roundcube/dbconfig-install boolean false'

install() {
  from_debian php-cli php-cgi php-sqlite3 php-intl roundcube-core roundcube-sqlite3 dovecot-imapd python3 sqlite3
}

start_imap() {
  mkdir -p mail/{new,cur,tmp}
  for i in $(seq 120); do
    printf 'From: Sender %s <s%s@example.test>\nTo: admin@example.test\nSubject: Invoice %s\nDate: %(%a, %d %b %Y %T %z)T\n\nAmount %s\n' \
      "$i" "$i" "$i" $((1700000000 + i * 86400)) "$i" >"mail/new/$((1700000000 + i)).m"
  done
  chown -R nobody:nogroup mail
  echo "admin:{PLAIN}$PASSWORD" >users
  cat >dovecot.conf <<END
base_dir = $DIR/dovecot
state_dir = $DIR/dovecot
log_path = $DIR/server.log
protocols = imap
listen = 127.0.0.1
ssl = no
mail_location = maildir:$DIR/mail
passdb {
  driver = passwd-file
  args = $DIR/users
}
userdb {
  driver = static
  args = uid=nobody gid=nogroup home=$DIR/mail
}
service imap-login {
  inet_listener imap {
    port = $((PORT + 1))
  }
}
END
  background dovecot -F -c "$DIR/dovecot.conf"
  await curl --silent --noproxy '*' --user "admin:$PASSWORD" "imap://127.0.0.1:$((PORT + 1))"
}

start() {
  mkdir www config temp logs sent
  background /usr/bin/python3 "$HERE/smtp.py" $((PORT + 2))
  start_imap
  copy /usr/share/roundcube/{index.php,program,skins,plugins} www
  sed -i "s#'/var/lib/roundcube/'#'$DIR/www/'#" www/program/include/iniset.php www/index.php
  cp -L /etc/roundcube/{defaults.inc.php,mimetypes.php} config
  sqlite3 roundcube.db </usr/share/dbconfig-common/data/roundcube/install/sqlite3
  cat >config/config.inc.php <<END
<?php
\$config = [
  'db_dsnw' => 'sqlite:///$DIR/roundcube.db', 'temp_dir' => '$DIR/temp', 'log_dir' => '$DIR/logs',
  'imap_host' => '127.0.0.1:$((PORT + 1))', 'smtp_host' => '127.0.0.1:$((PORT + 2))', 'smtp_user' => '', 'smtp_pass' => '',
  'mail_domain' => 'example.test', 'des_key' => '0123456789abcdef01234567', 'max_message_size' => '1M',
  'skin' => 'elastic', 'plugins' => [], 'create_default_folders' => true, 'enable_spellcheck' => false,
];
END
  export ROUNDCUBE_CONFIG_DIR=$DIR/config
  serve_php /
}

main "$@"
