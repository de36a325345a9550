#!/usr/bin/env bash
# Syncthing, with a few folders and no peers. Its settings are in home/config.xml, and at /rest/config with the API key "suite".
. "$(dirname "$0")/../lib/app.sh"

install() { once from_conda syncthing=2.0.15; }

start() {
  export PATH="$PREFIX/bin:$PATH" HOME="$PWD" STHOMEDIR="$PWD/home" STNOUPGRADE=1
  syncthing generate --no-port-probing --gui-user admin --gui-password "$PASSWORD" >>server.log 2>&1
  sed -i -E 's/(<(globalAnnounce|localAnnounce|relays|nat|crashReporting)Enabled>)true/\1false/; s/<urAccepted>0/<urAccepted>-1/
    s/(<autoUpgradeIntervalH>)[0-9]+/\10/; s|<listenAddress>default|<listenAddress>tcp://127.0.0.1:0|' home/config.xml
  serve /rest/noauth/health syncthing serve --no-browser --no-restart --gui-address "127.0.0.1:$PORT" --gui-apikey suite
  post() { curl -fsS --noproxy '*' -H 'X-API-Key: suite' --json "$2" "http://127.0.0.1:$PORT/rest/config/$1"; }
  i=0
  for label in Depot 'Depot (2)' Photos Scrap 'Zoë Müller'; do
    i=$((i + 1))
    post folders "{\"id\": \"f$i\", \"label\": \"$label\", \"path\": \"$PWD/f$i\"}"
  done
}

main "$@"
