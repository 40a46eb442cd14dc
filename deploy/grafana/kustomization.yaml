# The dashboards as a ConfigMap, labelled for Grafana's sidecar. The sidecar keeps all files in one folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: chunkyard-dashboards
    files:
      - chunkyard-overview.json=dashboards/overview.json
      - chunkyard-saves.json=dashboards/saves.json
      - chunkyard-locks.json=dashboards/locks.json
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
