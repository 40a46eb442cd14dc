apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: chunkyard
spec:
  # However many pods there are, any two may be the majority of a group.
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: chunkyard
