#!/usr/bin/env bash
# Request Tracker, with a few queues and users and 60 tickets in rt.db. Its administrator is root.
. "$(dirname "$0")/../lib/app.sh"

UNDER=$PREFIX/debian

# Unpacked, since installing it would add a mail server to the system. Its paths are then set by hand.
unpack() {
  unpacked_from_debian "$@"
  sed -i -E "s#'(/(usr/share|etc)/request-tracker5)#'$UNDER\1#" "$UNDER/usr/share/request-tracker5/lib/RT/Generated.pm"
}

install() { once unpack request-tracker5 rt5-db-sqlite rt5-standalone; }

run_perl() {
  local modules libraries
  modules=$(printf '%s:' "$UNDER"/usr/{share/request-tracker5/lib,share/perl5,lib/*-linux-gnu/perl5/*})
  libraries=$(printf '%s:' "$UNDER"/usr/lib/*-linux-gnu)
  env PERL5LIB="${modules%:}" LD_LIBRARY_PATH="${libraries%:}" RT_SITE_CONFIG="$DIR/config.pm" /usr/bin/perl "$@"
}

seed() {
  cp "$HERE/config.pm" .
  echo "$PASSWORD" >password
  local setup=(run_perl "$UNDER/usr/sbin/rt-setup-database-5" --dba-password '' --action)
  quietly "${setup[@]}" init --root-password-file password
  quietly "${setup[@]}" insert --datafile "$HERE/seed.pl"
  quietly run_perl -MRT=-init -e '
    RT::Ticket->new(RT->SystemUser)->Create(Queue => "General", Subject => "Ticket $_") for 1 .. 60'
}

start() {
  serve / run_perl "$UNDER/usr/share/request-tracker5/libexec/rt-server" --listen "127.0.0.1:$PORT" --max-workers 1
}

main "$@"
