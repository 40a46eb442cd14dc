# What shards connect to. Its address outlives the pod.
apiVersion: v1
kind: Service
metadata:
  name: chunkyard
  labels:
    app.kubernetes.io/name: chunkyard
spec:
  selector:
    app.kubernetes.io/name: chunkyard
  ports:
    - name: grpc
      port: 25590
      targetPort: grpc
    - name: http
      port: 25591
      targetPort: http
---
# The pod itself, ready or not, so that a long replay shows in the metrics.
apiVersion: v1
kind: Service
metadata:
  name: chunkyard-headless
  labels:
    app.kubernetes.io/name: chunkyard
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: chunkyard
  ports:
    - name: http
      port: 25591
      targetPort: http
