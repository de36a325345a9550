#!/usr/bin/env bash
# RabbitMQ's management pages, with queues, exchanges and users. Erlang's own services take the next two ports.
. "$(dirname "$0")/../lib/app.sh"

install() { once from_conda rabbitmq-server=4.2.5; }

start() {
  bun "$HERE/definitions.ts" >definitions.json
  echo '[rabbitmq_management].' >enabled_plugins
  cat >rabbitmq.conf <<END
listeners.tcp = none
distribution.listener.interface = 127.0.0.1
management.tcp.ip = 127.0.0.1
management.tcp.port = $PORT
definitions.import_backend = local_filesystem
definitions.local.path = $PWD/definitions.json
log.console = true
END
  export HOME=$PWD PATH=$PREFIX/bin:$PATH ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=$((PORT + 1))
  export RABBITMQ_NODENAME=rabbit@localhost RABBITMQ_DIST_PORT=$((PORT + 2)) RABBITMQ_CONFIG_FILE=$PWD/rabbitmq.conf
  export RABBITMQ_MNESIA_BASE=$PWD/data RABBITMQ_LOG_BASE=$PWD/log RABBITMQ_ENABLED_PLUGINS_FILE=$PWD/enabled_plugins
  # Left to Erlang, it would become a daemon and outlive the run.
  background epmd
  await epmd -names
  serve / "$PREFIX/lib/rabbitmq/sbin/rabbitmq-server"
  await curl --fail --noproxy '*' --user "admin:$PASSWORD" "http://127.0.0.1:$PORT/api/queues/%2F/scrap"
}

main "$@"
