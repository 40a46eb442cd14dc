# Three nodes and two example shards on one machine, to try a cluster: see docs/cluster.md.
#   docker compose -f docker-compose.cluster.yml up --build --detach
#   docker compose -f docker-compose.cluster.yml exec a chunkyard cluster status
name: chunkyard-cluster

x-java: &java
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local
  read_only: true
  # Native libraries are unpacked here.
  tmpfs: ["/tmp:exec,mode=1777"]

x-server-image: &server-image
  context: .
  dockerfile: deploy/Dockerfile
  target: server

x-node: &node
  <<: *java
  build: *server-image
  restart: unless-stopped
  mem_limit: 2g
  stop_grace_period: 2m
  depends_on:
    first-run:
      condition: service_completed_successfully

x-node-environment: &node-environment
  CHUNKYARD_CLUSTER_PEERS: a=a:25592,b=b:25592,c=c:25592
  CHUNKYARD_CLUSTER_TLS_CERTIFICATE: /secrets/server/peer.crt
  CHUNKYARD_CLUSTER_TLS_KEY: /secrets/server/peer.key
  CHUNKYARD_CLUSTER_TLS_CA: /secrets/server/peer.crt
  CHUNKYARD_TOKENS_FILE: /secrets/server/tokens.yaml
  # Shards' calls stay on this machine.
  CHUNKYARD_ALLOW_PLAINTEXT: "true"
  CHUNKYARD_SNAPSHOTS_INTERVAL: 1h
  CHUNKYARD_TOKEN_FILE: /secrets/server/admin.token

x-shard: &shard
  <<: *java
  build:
    <<: *server-image
    target: shard
  restart: unless-stopped
  mem_limit: 1g
  stop_grace_period: 1m
  stdin_open: true
  depends_on:
    a:
      condition: service_healthy
  volumes:
    - shard-secrets:/secrets/shard:ro

x-shard-environment: &shard-environment
  CHUNKYARD_SERVER: a:25590,b:25590,c:25590
  CHUNKYARD_WORLD: demo
  CHUNKYARD_TOKEN_FILE: /secrets/shard/shard.token

services:
  first-run:
    <<: *java
    build: *server-image
    entrypoint: [chunkyard-first-run]
    command: [/secrets, demo, a, b, c]
    network_mode: none
    healthcheck:
      disable: true
    volumes:
      - server-secrets:/secrets/server
      - shard-secrets:/secrets/shard
      - grafana-secrets:/secrets/grafana

  a:
    <<: *node
    environment:
      <<: *node-environment
      CHUNKYARD_CLUSTER_NODE: a
    ports:
      - 127.0.0.1:25611:25591
    volumes:
      - data-a:/data
      - server-secrets:/secrets/server:ro

  b:
    <<: *node
    environment:
      <<: *node-environment
      CHUNKYARD_CLUSTER_NODE: b
    ports:
      - 127.0.0.1:25621:25591
    volumes:
      - data-b:/data
      - server-secrets:/secrets/server:ro

  c:
    <<: *node
    environment:
      <<: *node-environment
      CHUNKYARD_CLUSTER_NODE: c
    ports:
      - 127.0.0.1:25631:25591
    volumes:
      - data-c:/data
      - server-secrets:/secrets/server:ro

  shard-a:
    <<: *shard
    environment:
      <<: *shard-environment
      SHARD_NAME: shard-a
    ports:
      - "25565:25565"

  shard-b:
    <<: *shard
    environment:
      <<: *shard-environment
      SHARD_NAME: shard-b
    ports:
      - "25566:25565"

volumes:
  data-a:
  data-b:
  data-c:
  server-secrets:
  shard-secrets:
  grafana-secrets:
