# For docker-compose.yml. The alerts expect the server's job to be called chunkyard.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: chunkyard
    static_configs:
      - targets: ["chunkyard:25591"]
  - job_name: shards
    static_configs:
      - targets: ["shard-a:25592", "shard-b:25592"]
