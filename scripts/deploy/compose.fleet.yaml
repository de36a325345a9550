# Three nodes behind a load balancer, on a three-server NATS cluster. More nodes: up --scale errand=10
name: errand-fleet

x-nats: &nats
  image: nats:2.10-alpine
  restart: unless-stopped
  entrypoint: [nats-server, --config, /etc/nats.conf]
  configs:
    - source: nats
      target: /etc/nats.conf
  networks: [nats]

services:
  nats-1:
    <<: *nats
    command: [--name, nats-1]
    volumes: ["nats-1:/data"]
  nats-2:
    <<: *nats
    command: [--name, nats-2]
    volumes: ["nats-2:/data"]
  nats-3:
    <<: *nats
    command: [--name, nats-3]
    volumes: ["nats-3:/data"]

  errand:
    extends:
      file: compose.yaml
      service: errand
    deploy:
      replicas: 3
    ports: !reset []
    # Only scratch files are kept here, so each node has a volume of its own with no name.
    volumes: !override [/data]
    environment:
      ERRAND_NATS_URL: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
      ERRAND_NATS_TOKEN: ${ERRAND_NATS_TOKEN:?set it to a long random secret}
      ERRAND_NATS_REPLICAS: 3
      ERRAND_FLEET_KEY: ${ERRAND_FLEET_KEY:?set it to a long random secret}
    networks: [default, nats]
    # Longer than ERRAND_SHUTDOWN_GRACE_SECS and the hand-over.
    stop_grace_period: 45s

  balancer:
    image: haproxy:3.0-alpine
    restart: unless-stopped
    ports:
      - "8080:8080"
    configs:
      - source: balancer
        target: /usr/local/etc/haproxy/haproxy.cfg

configs:
  nats:
    content: |
      # These servers share a machine, so one power cut would take what none of them had synced.
      jetstream { store_dir: /data, sync_interval: always }
      authorization { token: "${ERRAND_NATS_TOKEN}" }
      cluster {
        name: errand
        port: 6222
        authorization { user: route, password: "${ERRAND_NATS_TOKEN}" }
        routes: [
          "nats://route:${ERRAND_NATS_TOKEN}@nats-1:6222"
          "nats://route:${ERRAND_NATS_TOKEN}@nats-2:6222"
          "nats://route:${ERRAND_NATS_TOKEN}@nats-3:6222"
        ]
      }
  balancer:
    content: |
      resolvers compose
        parse-resolv-conf
        accepted_payload_size 8192
      defaults
        mode http
        option redispatch
        timeout connect 3s
        timeout client 11m
        timeout server 11m
      listen errand
        bind :8080
        option httpchk GET /readyz
        server-template node 64 errand:8080 check inter 1s fall 1 resolvers compose init-addr none

networks:
  nats:
    internal: true

volumes:
  nats-1:
  nats-2:
  nats-3:
