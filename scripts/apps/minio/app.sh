#!/usr/bin/env bash
# MinIO's console, with a few buckets, objects and users. The server itself is on the next port, and `./mc` is its client.
. "$(dirname "$0")/../lib/app.sh"

install() { once from_conda minio-server=2025.01.20.14.49.07 minio-client; }

start() {
  export HOME=$PWD MINIO_ROOT_USER=admin MINIO_ROOT_PASSWORD=$PASSWORD MINIO_UPDATE=off MINIO_BROWSER_LOGIN_ANIMATION=off
  local server=127.0.0.1:$((PORT + 1))
  serve /api/v1/login "$PREFIX/bin/minio" server data --address "$server" --console-address "127.0.0.1:$PORT"
  ln -s "$PREFIX/bin/mc" mc
  await ./mc alias set suite "http://$server" admin "$PASSWORD"
  quietly ./mc mb suite/{depot,depot-2,full,invoices,scrap}
  quietly ./mc quota set suite/full --size 5B
  quietly ./mc tag set suite/depot-2 kind=spare
  mkdir first
  for name in 'Invoice '{1..60}.txt "O'Brien & Søn.txt"; do echo "This is $name" >"first/$name"; done
  quietly ./mc cp --recursive first/ suite/invoices
  for name in notes.txt notes.txt.bak; do quietly ./mc pipe "suite/depot/$name" <<<"Größe of $name"; done
  for name in bob bobby; do quietly ./mc admin user add suite "$name" "$PASSWORD"; done
  quietly ./mc admin policy attach suite readwrite --user bob
}

main "$@"
