apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: chunkyard
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: chunkyard
