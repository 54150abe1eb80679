# Three zones of storage, and front ends behind HAProxy. See docs/deployment.md.

x-tercet: &tercet
  image: ${TERCET_IMAGE:-tercet}
  depends_on:
    configure: {condition: service_completed_successfully}
  networks: [cluster]
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

x-storage: &storage
  <<: *tercet
  entrypoint: [tercet-storage, --config, /etc/tercet/tercet.yaml, --dir, /data/node,
               --listen, "0.0.0.0:9344", --http-address, "0.0.0.0:9384"]
  healthcheck:
    test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:9384/readyz"]

x-beside: &beside
  depends_on: [frontend]
  restart: unless-stopped
  dns: 127.0.0.1 # So that the name of a stopped container is not looked up outside.

services:
  configure:
    image: ${TERCET_IMAGE:-tercet}
    user: root
    network_mode: none
    healthcheck: {disable: true}
    command: [/configure, --node, "a1,a,a1:9344,a1:9384", --node, "b1,b,b1:9344,b1:9384",
              --node, "c1,c,c1:9344,c1:9384", --host, tercet, --host, "${PUBLIC_HOST:-localhost}"]
    volumes:
      - ./configure:/configure:ro
      - ./config:/config
      - config:/etc/tercet
      - storage-config:/storage
      - scrape:/scrape

  a1:
    <<: *storage
    command: [--name, a1]
    volumes: ["storage-config:/etc/tercet:ro", "a1:/data"]
  b1:
    <<: *storage
    command: [--name, b1]
    volumes: ["storage-config:/etc/tercet:ro", "b1:/data"]
  c1:
    <<: *storage
    command: [--name, c1]
    volumes: ["storage-config:/etc/tercet:ro", "c1:/data"]

  frontend:
    <<: *tercet
    command: [sh, -c, 'exec tercet-frontend --config /etc/tercet/tercet.yaml --name "fe-$$(uname -n)" --listen 0.0.0.0:9324']
    volumes: ["config:/etc/tercet:ro"]
    deploy: {replicas: 3}

  haproxy:
    image: ${HAPROXY_IMAGE:-haproxy:2.6}
    <<: *beside
    ports: ["${PUBLISH:-127.0.0.1:9324}:9324"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    networks:
      cluster: {}
      default: {aliases: [tercet]}

  prometheus:
    profiles: [metrics]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v2.42.0}
    <<: *beside
    ports: ["${PUBLISH_PROMETHEUS:-127.0.0.1:9090}:9090"]
    networks: [cluster, default]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - scrape:/scrape:ro
      - prometheus:/prometheus

networks:
  cluster: {internal: true}

volumes: {a1: {}, b1: {}, c1: {}, config: {}, storage-config: {}, scrape: {}, prometheus: {}}
