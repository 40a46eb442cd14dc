apiVersion: 1
providers:
  - name: Chunkyard
    folder: Chunkyard
    type: file
    options:
      path: /etc/grafana/dashboards
