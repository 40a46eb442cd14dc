# A server, two example shards on one world, Prometheus and Grafana: docker compose up --build --detach
# docs/operations.md says how to sign in and how to run commands.
name: chunkyard

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-java: &java
  <<: *confined
  read_only: true
  # Native libraries are unpacked here.
  tmpfs: ["/tmp:exec,mode=1777"]

x-server-image: &server-image
  context: .
  dockerfile: deploy/Dockerfile
  target: server

x-shard: &shard
  <<: *java
  build:
    <<: *server-image
    target: shard
  restart: unless-stopped
  mem_limit: 1g
  stop_grace_period: 1m
  # `docker compose attach shard-a` reaches the console.
  stdin_open: true
  depends_on:
    chunkyard:
      condition: service_healthy
  volumes:
    - shard-secrets:/secrets/shard:ro

x-shard-environment: &shard-environment
  CHUNKYARD_SERVER: chunkyard:25590
  CHUNKYARD_WORLD: demo
  CHUNKYARD_TOKEN_FILE: /secrets/shard/shard.token
  SHARD_METRICS_PORT: "25592"

services:
  first-run:
    <<: *java
    build: *server-image
    entrypoint: [chunkyard-first-run]
    command: [/secrets, demo]
    network_mode: none
    healthcheck:
      disable: true
    volumes:
      - server-secrets:/secrets/server
      - shard-secrets:/secrets/shard
      - grafana-secrets:/secrets/grafana

  chunkyard:
    <<: *java
    build: *server-image
    restart: unless-stopped
    mem_limit: 2g
    # Calls under way get 10 seconds, and the last checkpoint follows.
    stop_grace_period: 2m
    depends_on:
      first-run:
        condition: service_completed_successfully
    environment:
      CHUNKYARD_TOKENS_FILE: /secrets/server/tokens.yaml
      # Calls stay on this machine. Set up TLS before you publish port 25590 any further.
      CHUNKYARD_ALLOW_PLAINTEXT: "true"
      CHUNKYARD_SNAPSHOTS_INTERVAL: 1h
      # For `docker compose exec chunkyard chunkyard ...`.
      CHUNKYARD_TOKEN_FILE: /secrets/server/admin.token
    ports:
      - 127.0.0.1:25590:25590
      - 127.0.0.1:25591:25591
    volumes:
      - data:/data
      - server-secrets:/secrets/server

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

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro,z
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    depends_on:
      first-run:
        condition: service_completed_successfully
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro,z
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro,z
      - grafana-secrets:/secrets/grafana:ro
      - grafana:/var/lib/grafana

volumes:
  data:
  server-secrets:
  shard-secrets:
  grafana-secrets:
  prometheus:
  grafana:
