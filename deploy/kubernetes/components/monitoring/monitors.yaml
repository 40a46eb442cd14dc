apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: chunkyard
spec:
  # Gives job="chunkyard", which the alerts expect.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: chunkyard
      app.kubernetes.io/component: metrics
  endpoints:
    - port: http
      interval: 15s
      # The default is the pod's address, which would start new series at every restart.
      relabelings:
        - action: replace
          sourceLabels: [namespace, pod]
          separator: /
          targetLabel: instance
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: chunkyard-shards
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      chunkyard.dev/client: "true"
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        - action: replace
          sourceLabels: [namespace, pod]
          separator: /
          targetLabel: instance
