#!/usr/bin/env bash
# Fossil, with tickets, wiki pages and users in the repository shop.fossil.
. "$(dirname "$0")/../lib/app.sh"

install() { from_debian fossil; }

seed() {
  export FOSSIL_HOME=$PWD USER=admin
  quietly fossil init --admin-user admin --project-name Shop shop.fossil
  local repository=(-R "$PWD/shop.fossil") name
  quietly fossil user password admin "$PASSWORD" "${repository[@]}"
  for name in bob bobby carl carla; do
    quietly fossil user new "$name" "$name@shop.example" "$PASSWORD" "${repository[@]}"
    quietly fossil user capabilities "$name" u "${repository[@]}"
  done
  for name in 'Till '{1..40}' is slow' "O'Brien & Søn <b> get no invoice" 'Printer jams' 'Printer jams again'; do
    quietly fossil ticket add title "$name" type Code_Defect status Open "${repository[@]}"
  done
  for name in Depot 'Depot rules' Prices; do
    quietly fossil wiki create "$name" --mimetype markdown "${repository[@]}" <<<"About $name"
  done
}

start() {
  export FOSSIL_HOME=$PWD
  serve /login fossil server --nojail --port "127.0.0.1:$PORT" shop.fossil
}

main "$@"
